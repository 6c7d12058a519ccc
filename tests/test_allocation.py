"""Repositories' names, and the tags that rules give."""

import pytest

from support import run_of
from tokenops.settings.config import config_path
from tokenops.settings.sections.general import AllocationRule, Tags

SHOP = {"directory": "/work/shop/api", "repository": "/work/shop", "remote": "Acme/store"}
SHOP |= {"branch": "fix/tax"}
NOWHERE = dict.fromkeys(SHOP)


def tagged(turns, *rules):
    return run_of(turns=turns, given={"allocation_rules": rules})["tagged_turns"].collect()


@pytest.mark.parametrize(
    ("places", "names"),
    [
        pytest.param([("/a/x", "acme/app"), ("/b/y", "acme/app")], ["acme/app"] * 2, id="clones"),
        pytest.param([("/a/app", None), (None, None)], ["app", "shop"], id="no origin"),
        pytest.param([(None, None)], ["shop"], id="only a directory"),
        pytest.param([("/a/app", None), ("/b/app", "o/app")], ["app", "o/app"], id="no clash"),
        pytest.param([("/a/app", None), ("/b/x", "app")], ["app (a)", "app"], id="bare origin"),
        pytest.param(
            [("/a/app", None), ("C:\\b\\app", None), ("/a/app", None)],
            ["app (a)", "app (b)", "app (a)"],
            id="one folder name",
        ),
        pytest.param(
            [("/a/src/app", None), ("/b/src/app", None), ("/c/app", None)],
            ["app (/a/src)", "app (/b/src)", "app (c)"],
            id="one parent name too",
        ),
    ],
)
def test_a_repo_is_named_for_its_origin_or_else_its_folder(places, names):
    turns = [{"repository": repository, "remote": remote} for repository, remote in places]
    assert tagged(turns)["repo"].to_list() == names


@pytest.mark.parametrize(
    ("rule", "turn", "matches"),
    [
        ({}, NOWHERE, True),
        ({"repo": "acme/*"}, {}, True),
        ({"repo": "SHOP"}, {}, True),
        ({"repo": "sho?"}, {"remote": None}, True),
        ({"repo": "acme"}, {}, False),
        ({"repo": "acme/s.ore"}, {}, False),
        ({"repo": "*"}, NOWHERE, False),
        ({"repo": "[r-t]hop"}, {}, True),
        ({"repo": "[!r-t]hop"}, {}, False),
        ({"repo": "[z-a^&&\\]hop"}, {}, True),
        ({"repo": "[!]([]"}, {}, False),
        ({"dir": "/work/shop"}, {}, True),
        ({"dir": "/work/shop/api"}, {}, True),
        ({"dir": "/work/sho"}, {}, False),
        ({"dir": "/Work"}, {}, False),
        ({"dir": "/"}, {}, True),
        ({"dir": "/"}, NOWHERE, False),
        ({"dir": "/work/*"}, {}, True),
        ({"dir": "/*/api"}, {}, False),
        ({"dir": "/**/api"}, {}, True),
        ({"dir": "/work/**/shop"}, {}, True),
        ({"dir": "/c++/[old] (é)"}, {"directory": "/c++/[old] (é)/x"}, True),
        ({"dir": "C:\\Work\\*"}, {"directory": "c:\\work\\shop"}, True),
        ({"branch_prefix": "fix/"}, {}, True),
        ({"branch_prefix": "tax"}, {}, False),
        ({"harness": "claude-code", "repo": "shop", "branch_prefix": "fix"}, {}, True),
        ({"harness": "codex", "repo": "shop"}, {}, False),
    ],
    ids=str,
)
def test_a_rule_matches_when_all_its_matchers_hold(rule, turn, matches):
    turns = tagged([SHOP | turn], AllocationRule(**rule, tags=Tags(client="Acme")))
    assert turns["client"].to_list() == ["Acme" if matches else None]


def test_each_tag_comes_from_the_first_matching_rule_that_sets_it():
    turns = tagged(
        [SHOP, SHOP | {"branch": "main"}, NOWHERE, SHOP],
        AllocationRule(branch_prefix="fix/", tags=Tags(project="upkeep")),
        AllocationRule(repo="acme/*", tags=Tags(project="store", client="Acme")),
        AllocationRule(tags=Tags(client="us")),
    )
    assert turns.select("project", "client", "cost_center").rows() == [
        ("upkeep", "Acme", None),
        ("store", "Acme", None),
        (None, "us", None),
        ("upkeep", "Acme", None),
    ]


def test_rules_come_from_the_config(home):
    config_path().parent.mkdir(parents=True)
    config_path().write_text("allocation: {rules: [{dir: ~/work, tags: {cost_center: 007}}]}")
    run = run_of(turns=[{"directory": str(home / "work/shop")}, {}])
    assert run["tagged_turns"].collect()["cost_center"].to_list() == ["007", None]


def test_a_query_that_uses_no_tag_reads_no_place():
    rules = [AllocationRule(dir="/work", tags=Tags(client="Acme"))]
    run = run_of(turns=[SHOP], given={"allocation_rules": rules})
    assert "python_udf" in run["tagged_turns"].select("client").explain()
    assert "python_udf" not in run["tagged_turns"].select("input_tokens").explain()
