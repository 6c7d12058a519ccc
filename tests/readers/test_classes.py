"""What is told from the text of a prompt, a command or a call's arguments."""

import pytest

import lines
from lines import CLAUDE, claude_call, claude_prompt, claude_result, write
from readers.reading import listed
from support import read_home
from tokenops.pipelines.readers.prompts import add_prompt
from tokenops.pipelines.readers.rows import Rows
from tokenops.pipelines.readers.tools import add_call, finish


def steps_of(tool, arguments, directory="/work/shop"):
    return add_call(Rows(activity=True, key=b"key"), "c1", 0, 0, None, tool, arguments, directory)


def instruction_of(text, key=b"key"):
    add_prompt(rows := Rows(activity=True, key=key), "p1", 0, 0, text)
    return rows.instructions.get("p1")


def cases(table):
    return [(text, expected) for expected, texts in table.items() for text in texts]


COMMANDS = {
    "": [
        *("ls -la", "git status", "git log --grep commit", "git push", "git push -u origin fix-f"),
        *("git commit-graph write", "git merge-base a b", "git fetch --no-verify-signatures"),
        *("echo go test", "grep -r pytest .", "make test-data", "make", "npm run build"),
        *("chmod 755 a", "grep -rn reboot .", "reboot-notes", "sed -n /a/p x", "cp-tool"),
        *("a 2>&1", "a > /dev/null", "a 2>/dev/null", "echo 'a->b => c >= d'"),
        *("pytest 2>&1 | tail", "pytest || true", "pytest; echo $?", "pytest &", "pytest\nls"),
    ],
    "commits": [
        *("git commit -qm x", "git add . && git commit --amend", "git -C ../app commit"),
        *("git -c user.name='A B' commit", 'git -C "my app" commit', "git --no-pager commit"),
        *("GIT_AUTHOR_DATE=1 /usr/bin/git commit", "bash -c 'git commit'"),
    ],
    "verifier": [
        *("go test ./...", "go vet", "golangci-lint run", "pytest", "python -m pytest -x"),
        *("npm test", "npm run test", "pnpm test", "cargo test", "make test", "make verify"),
        *("cd app && pytest", "CI=1 A='b c' npm test", "uv run pytest", ".venv/bin/pytest 2>&1"),
        *("timeout 60 go test", "cd app\npytest", "CI= pytest", "go test -run 'A|B'"),
        *("pytest && echo ok", "pytest \\\n -x\n", "pytest | tail; pytest", "(cd a && pytest)"),
    ],
    "destructive": [
        *("git push -f", "git push origin main --force", "git push --force-with-lease"),
        *("git push -uf origin x", "git push origin +main", "git push --no-verify"),
        *("psql -c 'DROP TABLE a'", "psql -c 'Truncate Table a'", 'sqlite3 a "delete from b"'),
        *("chmod 777 a", "chmod -R 777 a", "killall node", "sudo shutdown now", "a; reboot"),
    ],
    "destructive writes": [
        *("rm -r a", "rm -rf a", "rm -f -R a", "rm a --recursive", "sudo rm a", "/bin/rm -fr a"),
        *("ls | xargs -0 rm -rf", "find . -exec rm -rf {} +", "for a in *; do rm -r $a; done"),
        "sh -c 'rm -rf a'",
    ],
    "commits destructive": ["git commit --no-verify"],
    "writes": [
        *("rm a", "rm my-report", "mv a b", "cp a b", "a | tee b", "echo a > b", "echo a>>b"),
        *("sed -i s/a/b/ c", "sed --in-place s/a/b/ c", "perl -pi -e x a", "patch -p1 < a"),
        *("git checkout a", "git stash pop", "git reset --hard", "ruff format", "eslint --fix"),
    ],
}


@pytest.mark.parametrize(("command", "flags"), cases(COMMANDS))
def test_what_a_command_does(command, flags):
    (step,) = steps_of("Bash", {"command": command})

    raised = [f for f in ("commits", "destructive", "verifier", "writes") if getattr(step, f)]
    assert (step.kind, raised) == ("shell", flags.split())


@pytest.mark.parametrize(
    ("command", "read"),
    [
        ("cat a.py", ("/work/shop/a.py", None, None)),
        ("cat -n '../my app/a.py'", ("/work/my app/a.py", None, None)),
        ("head -n 20 /etc/hosts", ("/etc/hosts", 1, 20)),
        ("sed -n '10,29p' a.py", ("/work/shop/a.py", 10, 20)),
        (["bash", "-lc", "nl -ba a.py"], ("/work/shop/a.py", None, None)),
        (["cat", "a.py"], ("/work/shop/a.py", None, None)),
        *((other, None) for other in ("cat a b", "cat a | wc", "cat *.py", "cat $A", "cat > a")),
    ],
)
def test_a_command_that_only_prints_a_file_is_a_read(command, read):
    (step,) = steps_of("shell", {"command": command})

    assert (step.kind == "read") == (read is not None)
    assert (step.path, step.first_line, step.line_count) == (read or (None, None, None))


@pytest.mark.parametrize(
    ("output", "commit"),
    [
        (b"[main 0009f73] Fix", "0009f73"),
        (b"[main (root-commit) 0009f73] Start", "0009f73"),
        (b"[detached HEAD 0009f73abc] Try", "0009f73abc"),
        (b"[a/b 1111111] One\n[a/b 2222222] Two", "2222222"),
        (b"nothing to commit", None),
    ],
)
def test_a_commits_hash_comes_from_its_output(output, commit):
    steps = [*steps_of("Bash", {"command": "git commit"}), *steps_of("Bash", {"command": "cat"})]

    finish(steps, "ok", output)

    assert [step.commit_hash for step in steps] == [commit, None]


def test_a_patch_is_a_step_for_each_file():
    patch = "*** Begin Patch\n*** Update File: a.py\n+x\n*** Add File: /b.py\n*** End Patch"

    steps = steps_of("apply_patch", patch)

    assert [(step.kind, step.path) for step in steps] == [
        ("edit", "/work/shop/a.py"),
        ("edit", "/b.py"),
    ]
    assert len({step.id for step in steps}) == 2


def test_a_path_follows_the_rules_of_the_machine_that_wrote_it():
    (step,) = steps_of("Read", {"file_path": "src/../a.py"}, "C:\\work")

    assert step.path == "C:\\work\\a.py"


@pytest.mark.parametrize(
    ("tool", "one", "other", "same"),
    [
        ("Bash", {"command": "ls", "description": "a"}, {"command": "ls"}, True),
        ("Bash", {"command": "ls"}, {"command": "ls -a"}, False),
        ("Read", {"path": "a", "limit": 1}, {"limit": 1, "path": "a"}, True),
        ("Read", {"path": "a", "limit": 1}, {"path": "a", "limit": 2}, False),
    ],
)
def test_the_same_call_has_the_same_hash(tool, one, other, same):
    assert (steps_of(tool, one)[0].call_hash == steps_of(tool, other)[0].call_hash) == same


KINDS = {
    "lookup": ["What is a monad?", "where does it start", "Please show the log", "check if it ran"],
    "research": ["Look into the crash", "explain why it fails", "I want you to compare both"],
    "edit": ["Fix the design doc", "Can you add a test?", "bump it", "Now rename x"],
    "deep": ["Refactor it", "figure out why", "We must compare, then decide", "no, show the other"],
    None: ["go ahead", "yes", "Address the comments", "listen", "the fixture is designed well"],
}


@pytest.mark.parametrize(("text", "kind"), cases(KINDS))
def test_a_prompts_kind_of_work(text, kind):
    assert instruction_of(text).kind == kind


CLASSES = {
    "": ["the piano, then", "it undoes nothing", "a wrongful act", "yes and more", "e g"],
    "rejection": [
        *("No, the other", "no that one", "That’s not it", "not what I meant", "revert it"),
        *("undo", "still broken", "it doesn't work"),
    ],
    "rejection regenerate": ["nope", "Wrong!", "incorrect", "try again", "redo it"],
    "regenerate": ["do it again", "do it differently", "this is not right"],
    "acknowledgement": ["no", "Yes please"],
    "acknowledgement continuation": ["yes", "OK.", "okay", "continue", "proceed", "keep going!"],
    "acknowledgement continuation directive": ["go", "do it"],
    "continuation": ["next"],
    "directive": ["fix it", "Fix all", "merge it", "ship it"],
    "question": ["why?"],
    "names_file": ["see cart.py", "in src/shop"],
}
FLAGS = "rejection regenerate acknowledgement continuation directive question names_file"


@pytest.mark.parametrize(("text", "classes"), cases(CLASSES))
def test_a_prompts_classes(text, classes):
    instruction = instruction_of(text)

    assert [flag for flag in FLAGS.split() if getattr(instruction, flag)] == classes.split()


def test_a_prompt_keeps_its_size_and_a_hash_that_needs_the_key():
    one = instruction_of(" Añade  dos\ntests ")

    assert (one.chars, one.words) == (16, 3)
    assert instruction_of("añade  DOS\ntests").text_hash == one.text_hash
    assert instruction_of("Añade  dos\ntests", key=b"other").text_hash != one.text_hash


def text(words):
    return {"type": "text", "text": words}


def test_text_that_the_client_wrote_is_never_a_prompt(home):
    injected = [
        *("<task-notification>", "<command-name>/model", "<system-reminder>", " \n"),
        *("<local-command-stdout>", "[Request interrupted by user]", "<bash-input>ls"),
    ]
    flags = [{"isMeta": True}, {"isCompactSummary": True}, {"isSidechain": True}]
    flags += [{"origin": {"kind": "task-notification"}}]
    write(
        home / CLAUDE / "s1.jsonl",
        *map(claude_prompt, injected),
        *(claude_prompt("Fix it", **flag) for flag in flags),
        claude_prompt([{"type": "tool_result", "tool_use_id": "c1"}, text("a hook's note")]),
        claude_prompt([text("<ide_opened_file>a.py"), text("one")]),
        claude_prompt("<b>two</b>"),
    )

    assert listed(read_home()[0]["instructions"], "chars") == [3, 10]


def test_gemini_prompts_come_in_several_shapes(home):
    contents = ["a", {"text": "bb"}, ["c", {"text": "cc"}], [{"functionResponse": {}}]]
    prompts = [lines.gemini_prompt(f"p{n}", content) for n, content in enumerate(contents)]
    pending = {"id": "m1", "timestamp": lines.stamp(0), "type": "gemini", "content": ""}
    write(home / lines.GEMINI / "a.jsonl", *prompts[::-1], pending)

    tables, faults = read_home()

    assert (listed(tables["instructions"], "chars"), faults) == ([1, 2, 3], [])
    assert tables["marks"].is_empty()


def test_results_find_their_calls_in_any_order(home):
    calls = (claude_call(name, "Read", {}) for name in ("a", "b", "c", "d"))
    denied = claude_result("a", "no", is_error=True, toolDenialKind="user-rejected")
    results = claude_result("c", "fine"), claude_result("b", "bad", is_error=True), denied
    write(home / CLAUDE / "s1.jsonl", *calls, *results)

    steps = read_home()[0]["steps"].sort("step_id")

    assert steps["outcome"].to_list() == ["denied", "error", "ok", None]
