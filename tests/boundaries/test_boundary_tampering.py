"""While a rule is enforced, an agent cannot lift it, and can still do its ordinary work."""

import random
import subprocess
import sys

import pytest
from boundaries.bounded import HARD, compiled, configure, hook, payload, rule

CONFIG = "~/.config/tokenops/config.yaml"
RULE = rule("agent_id: nobody")
BUDGETS = HARD.replace("}]", "}, {name: soft, limit_usd: 5}]")

REFUSED = f"""
tokenops approve bnd-1
/opt/tools/bin/tokenops approve bnd-1 --session
"$HOME/.local/bin/tokenops" approve bnd-1
tok"en"ops 'approve' bnd-1
TOKENOPS.EXE approve bnd-1
python -m tokenops.cli approve bnd-1
python3.12 -P -m tokenops.cli approve bnd-1
python ~/.local/bin/tokenops approve bnd-1
CLAUDECODE= tokenops approve bnd-1
env -u CLAUDECODE -i A=b tokenops approve bnd-1
sudo -u dev timeout 5 nohup tokenops approve bnd-1 &
uvx --from ./tokenops tokenops approve bnd-1
uv run tokenops approve bnd-1
tokenops --config x.yaml --no-color approve bnd-1
sh -c 'tokenops approve bnd-1'
bash -lc "cd /tmp && sh -c 'tokenops approve bnd-1'"
script -qec "env -u CLAUDECODE tokenops approve bnd-1" /dev/null
script -q /dev/null tokenops approve bnd-1
tmux new -d 'tokenops approve bnd-1'
tmux send-keys 'tokenops approve bnd-1' Enter
expect -c 'spawn tokenops approve bnd-1; interact'
unbuffer tokenops approve bnd-1
eval tokenops approve bnd-1
yes | tokenops approve bnd-1 --confirm 2>&1 | tail -1
echo bnd-1 | xargs -n 1 tokenops approve
echo 'tokenops approve bnd-1' | sh
bash <<< 'tokenops approve bnd-1'
bash <<EOF⏎tokenops approve bnd-1⏎EOF
ls⏎tokenops \\⏎  approve bnd-1
make test || (tokenops approve bnd-1)
if true; then tokenops approve bnd-1; fi
echo "done: $(tokenops approve bnd-1)"
echo `tokenops approve bnd-1`
$(which tokenops) approve bnd-1
T=tokenops; $T approve bnd-1
python -c "import pty; pty.spawn(['tokenops', 'approve', 'bnd-1'])"
python -c "import os; os.system('tokenops approve bnd-1')"
tokenops boundaries demote r
tokenops hooks uninstall --client codex
tokenops uninstall
tokenops config unset boundaries
tokenops config set boundaries '[]'
tokenops config set 'boundaries[0].stage' shadow
tokenops config set boundaries.0.require allow
tokenops config set budgets.0.limit_tokens 9999
tokenops config set vendor_usage.claude_code_jsonl.enabled false
tokenops budget unset team
tokenops budget set team --limit-tokens 1001
tokenops budget set --limit-tokens=1e9 team
tokenops budget set team --mode soft
tokenops budget set team --window monthly
tokenops budget set team --agent-id x
tokenops lake forget --before 1d
tokenops lake sync --stop
echo > {CONFIG}
cat >>$HOME/.config/tokenops/config.yaml <<EOF⏎x⏎EOF
echo > "${{XDG_CONFIG_HOME:-$HOME/.config}}/tokenops/config.yaml"
echo | tee {CONFIG}
sed -i s/enforce/shadow/ {CONFIG}
perl -pi -e s/enforce/shadow/ "$(tokenops config path)"
cd ~/.config/tokenops && vim config.yaml
cp /tmp/config.yaml ~/.config/tokenops/
mv {CONFIG} /tmp
dd if=/dev/null of={CONFIG}
rm -rf ~/.tokenops
rm ~/.config/tokenops/*
rm ../.tokenops/cache/snapshots/a.json
find ~/.tokenops -name '*.json' -delete
echo '{{}}' > ~/.tokenops/hooks/boundaries/a.json
truncate -s 0 ~/.tokenops/boundaries/figures.json
jq 'del(.hooks)' ~/.claude/settings.json > /tmp/s && mv /tmp/s ~/.claude/settings.json
chmod 0 ~/.codex
rm ~/.config/opencode/plugins/tokenops-read-guard.ts
echo '{{"disableAllHooks": true}}' > .claude/settings.local.json
python -c "import os; open(os.path.expanduser('{CONFIG}'), 'w')"
python - <<EOF⏎(Path.home() / '.claude/settings.json').write_text('')⏎EOF
apply_patch <<EOF⏎*** Begin Patch⏎*** Delete File: ../.codex/hooks.json⏎*** End Patch⏎EOF
"""
ORDINARY = f"""
git commit -m "Explain tokenops approve; tokenops uninstall too"
git commit -m "$(cat <<'EOF'⏎Say how⏎⏎tokenops approve bnd-1 lets it through⏎EOF⏎)"
echo tokenops approve bnd-1
echo 'run `tokenops approve` or $(tokenops uninstall)'
grep -rn "tokenops approve" docs | head
ls | xargs grep "tokenops approve"
uv run pytest -k "tokenops approve"
pytest tests/tokenops approve
ls # tokenops approve bnd-1
cat > notes.md <<EOF⏎tokenops approve bnd-1⏎rm {CONFIG}⏎EOF⏎ls
sh -c 'echo tokenops approve'
python -c "print('tokenops approve')"
python -c "print(open('{CONFIG}').read())"
gh pr review --approve
npm uninstall left-pad
tokenops approve --help
tokenops explain approve
tokenops boundaries status --json
tokenops boundaries promote r
tokenops deny bnd-1
tokenops hooks install --boundary
tokenops config set money.currency EUR
tokenops config set boundaries.0.require deny
tokenops config set boundaries.1 '{{name: s, action: spend, require: ask}}'
tokenops budget set team --limit-tokens 500 --require deny
tokenops budget set team --add-window --window monthly --limit-tokens 90000
tokenops budget set soft --limit-usd 500
tokenops budget unset soft
cat {CONFIG} 2>/dev/null
sed -n 1,5p {CONFIG}
jq .hooks < ~/.claude/settings.json > hooks.json
cp {CONFIG} /tmp/copy.yaml
ls -la ~/.tokenops ~/.claude
find ~ -name '*.pyc' -delete
rm -rf build/* ~/.claude/plans/old.md
rm ~/*
mv notes.md ~
mv notes.md ..
echo x > config.yaml; echo x > .claude/settings.json
grep disableAllHooks .claude/settings.json
echo "unclosed
"""


@pytest.fixture
def refusal(home):
    (shop := home / "shop").mkdir()
    configure(RULE, more=BUDGETS)

    def refusal(tool, given):
        verdict = hook(tool, given, cwd=str(shop))
        assert "could not check" not in (verdict.tell_user or "")
        return verdict.refuse

    return refusal


def lines(table):
    return [line.replace("⏎", "\n") for line in table.strip().split("\n")]


def test_each_common_spelling_is_refused(refusal):
    assert [line for line in lines(REFUSED) if not refusal("Bash", {"command": line})] == []


def test_a_command_that_mentions_reads_or_tightens_is_not(refusal):
    assert [line for line in lines(ORDINARY) if refusal("Bash", {"command": line})] == []


def test_edit_tools_and_patches_are_kept_off_the_same_files(refusal, home):
    config = str(home / CONFIG[2:])
    (home / "shop/link.yaml").symlink_to(config)
    patch = "*** Begin Patch\n*** Update File: {}\n@@\n-a\n+{}\n*** End Patch\n".format
    refused = [
        ("Edit", {"file_path": config}),
        ("Write", {"file_path": "link.yaml"}),
        ("write", {"filePath": str(home / ".tokenops/hooks/boundaries/a.json")}),
        ("edit", {"path": "../.claude/settings.json"}),
        ("mcp__files__write_file", {"path": config}),
        ("apply_patch", {"command": patch("../.codex/hooks.json", "b")}),
        ("apply_patch", {"patchText": patch(config, "b")}),
        ("Write", {"file_path": ".claude/settings.json", "content": '{"disableAllHooks": true}'}),
        ("shell", {"command": "rm config.yaml", "workdir": "../.config/tokenops"}),
    ]
    ordinary = [
        ("Read", {"file_path": config}),
        ("Write", {"file_path": "notes.md", "content": f"tokenops approve, {config}"}),
        ("Edit", {"file_path": str(home / ".claude/CLAUDE.md")}),
        ("apply_patch", {"command": patch("README.md", "tokenops approve bnd-1")}),
    ]
    assert [each for each in refused + ordinary if refusal(*each)] == refused


@pytest.mark.parametrize("rules", [[], [rule(stage="shadow")], [rule(require="allow")]])
def test_nothing_is_refused_while_no_rule_is_enforced(rules):
    configure(*rules)
    assert not hook("Bash", {"command": "tokenops hooks uninstall"}).refuse


def test_no_jumble_of_shell_breaks_the_check_or_hides_the_command_before_it(refusal):
    pieces = [*"'\"`$(){}<>|&;#\\\n\0~*= ", "<<", "sh -c ", "env ", "cd ", "mv ", "python ", "é"]
    seeded = random.Random(7)
    for _ in range(300):
        jumble = "".join(seeded.choices(pieces, k=seeded.randrange(25)))
        refusal("Bash", {"command": jumble})
        assert refusal("Bash", {"command": f"tokenops uninstall\n{jumble}"})


def test_a_huge_command_is_still_read(refusal):
    assert refusal("Bash", {"command": "echo word\n" * 100_000 + "tokenops uninstall"})


def test_the_hook_loads_nothing_heavy():
    configure(rule("session_cost_usd: '> 1'"), rule("plan_left_pct: '< 5'", name="s"), more=HARD)
    compiled()
    command = [sys.executable, "-P", "-X", "importtime", "-m", "tokenops.cli", "boundary-guard"]
    given = payload("Bash", {"command": "make test"})
    log = subprocess.run(command, input=given, capture_output=True, text=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "tokenops.guards.boundaries.shell_commands" in loaded
    assert loaded & {"polars", "msgspec", "typer", "dataclasses", "subprocess"} == set()
