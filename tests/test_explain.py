"""`explain`, and that it knows every label that a report prints."""

import dataclasses
import json
import re
import subprocess
import sys
from collections import Counter
from importlib import import_module
from typing import get_type_hints

import msgspec
import pytest
from rich.console import Console
from rich.table import Table

from support import tokenops, tokenops_json
from tokenops.cli.commands import COMMANDS
from tokenops.pipelines.demo.home import demo_home
from tokenops.reports.answer import answer
from tokenops.reports.findings import WORDS
from tokenops.reports.glossary.explain import build
from tokenops.reports.glossary.options import ExplainOptions
from tokenops.reports.private import PRIVATE
from tokenops.reports.registry import REPORTS
from tokenops.reports.spend import by_key
from tokenops.reports.views.parts import table
from tokenops.reports.work import checkup
from tokenops.settings import spool
from tokenops.settings.errors import UsageError
from tokenops.settings.glossary import all_terms, matching, suggestions

# Words that are no figure. Under the first kind, the rows of a table are names from the data.
NAMING = {"model", "provider", "harness", "agent", "plan", "option", "budget", "table", "day"}
NAMING |= {"id", "session", "file", "when", "since", "client", "peak context", "words", "times"}
NAMING |= {"source"}
NAMING |= {"command"}
PLAIN = NAMING | {"total", "all", "sessions", "kind", "last", "by", "what", "account", "folder"}
PLAIN |= {"base url", "repo", "subject", "title", "started"}
# Besides each report with its defaults. Those with None print no figure of their own.
VARIANTS = {
    "spend": [{"forecast": True}, {"by": "client"}, {"by": "session"}, {"by": "commit"}],
    "glance": [{"brief": True}],
    "pricing show": [{"model": "claude-opus-5-5"}],
    **dict.fromkeys(("sql", "config show", "pipeline", "explain")),
}


def explain(text):
    return build(ExplainOptions(text))


class Watcher(Console):
    """Keeps every table that it draws, however deeply it is nested."""

    def __init__(self):
        super().__init__(width=200, markup=False, color_system=None)
        self.tables = []

    def render(self, renderable, options=None):
        if isinstance(renderable, Table):
            self.tables.append(renderable)
        return super().render(renderable, options)

    def text(self, *parts):
        with self.capture() as capture:
            for part in parts:
                self.print(part)
        return capture.get()


def labels(parts, data=frozenset()):
    """Column headers, the first cell of each row, and the names on a card's lines."""
    watcher = Watcher()
    found = re.findall(r"│ ([^│:]+):(?= {2}| \w+ \()", watcher.text(*parts))
    for each in list(watcher.tables):
        found += [column.header for column in each.columns if each.show_header]
        if each.columns and str(each.columns[0].header).lower() not in NAMING | data:
            found += each.columns[0].cells
    texts = (Watcher().text(label).strip().lower() for label in found)
    return {text for text in texts if re.search("[a-z]", text)} - data


def commands_of(terms):
    return {place.partition(" --")[0] for term in terms for place in term.where}


def unexplained(command, shown):
    return {label for label in shown - PLAIN if command not in commands_of(matching(label))}


def names_in(result):
    """Providers and kinds of event are data, though they head a row or a table."""
    return set(re.findall(r'"(?:provider|kind)":"([^"]+)"', msgspec.json.encode(result).decode()))


def test_every_label_that_a_report_prints_is_a_term_of_that_report():
    lacking, seen = {}, set()
    with demo_home():
        tokenops("task", "start", "Tidy up")  # the demo has no task, and nothing to audit
        tokenops("config", "set", "timezone", "UTC")
        for report in REPORTS:
            if (variants := VARIANTS.get(report.command, [])) is None:
                continue
            for given in ({}, *variants):
                options = report.options(**given)
                chosen = report.given(options)
                view = import_module(f"tokenops.reports.{chosen.module}_view").view
                result = answer(chosen, options)
                shown = labels(view(result), names_in(result))
                seen |= shown
                if missing := unexplained(report.command, shown):
                    lacking.setdefault(report.command, set()).update(missing)
    assert not lacking, f"Give these a term in settings/terms, or a place in its `where`: {lacking}"
    assert {"1st try", "wall-clock", "plan used, 7 days", "pace", "lockouts", "rows"} <= seen


def test_a_new_header_or_row_is_noticed_and_so_is_another_reports_term():
    rows = table("", ">TURNS", ">VELOCITY", ">LOCKOUTS")
    rows.add_row("Rework", "1", "2", "3")
    rows.add_row("Morale", "1", "2", "3")
    assert unexplained("dx", labels([rows])) == {"velocity", "lockouts", "morale"}


def test_every_kind_of_finding_is_a_term():
    assert [kind for kind in WORDS if not matching(kind)] == []


def test_each_term_is_complete_and_is_found_by_its_own_name():
    for term in all_terms():
        assert all((term.short, term.what, term.how, term.read, term.where)), term.name
        assert matching(term.name)[0] is term
    assert [name for name, n in Counter(t.name for t in all_terms()).items() if n > 1] == []


def test_a_label_that_several_reports_use_gives_its_own_term_first():
    assert matching("api value")[0].name == "api-equivalent"


def test_terms_name_only_commands_that_exist():
    assert commands_of(all_terms()) - set(COMMANDS) == set()


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        pytest.param("wall-clock", "wall-clock", id="its name"),
        pytest.param("  Wall_Clock ", "wall-clock", id="case, space and underscore"),
        pytest.param("wallclock", "wall-clock", id="run together"),
        pytest.param("First-try (rate)", "first-try", id="an alias, with parentheses"),
        pytest.param("1ST TRY", "first-try", id="a column header"),
        pytest.param("Plan used, 7 days:", "plan-used", id="a line of a card"),
        pytest.param("api_equivalent_usd", "api-equivalent", id="a JSON key"),
        pytest.param("compaction", "compactions", id="singular"),
        pytest.param("budgets", "budget", id="plural"),
        pytest.param("+", "unpriced", id="a mark"),
    ],
)
def test_matching_is_forgiving(typed, name):
    assert explain(typed).name == name


def test_a_name_comes_before_an_alias_and_the_other_meaning_is_offered():
    found = explain("window")
    assert (found.name, found.area) == ("window", "headroom")
    assert "budget-period" in found.see_also


@pytest.mark.parametrize(
    ("term", "bands"),
    [
        ("turns", "A up to 5, B up to 12, C up to 25, else F."),
        ("wall-clock", "A up to 2 min, B up to 10 min, C up to 30 min, else F."),
        ("first-try", "A from 80%, B from 60%, C from 40%, else F."),
        ("context-growth", "A up to 10k, B up to 40k, C up to 100k, else F."),
        ("compactions", "A up to 0.5, B up to 1.5, C up to 3, else F."),
    ],
)
def test_grade_bands_read_in_the_figures_own_unit(term, bands):
    assert explain(term).grades == bands


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        pytest.param("escalaton", "escalation", id="a typo"),
        pytest.param("clock", "wall-clock", id="part of a name"),
        pytest.param("cleanly", "first-try", id="a word of the summary"),
    ],
)
def test_a_miss_suggests_what_was_meant(typed, name):
    assert suggestions(typed)[0].name == name


@pytest.mark.parametrize("typed", ["zzzz", "--", "(", "\x1b[2J", "x" * 10_000])
def test_nonsense_suggests_nothing(typed):
    with pytest.raises(UsageError, match=r"\. `tokenops explain` lists them all"):
        explain(typed)


def test_a_miss_exits_2_and_keeps_stdout_clean():
    done = tokenops("explain", "escalaton", "--json", check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert "escalation: " in done.stderr


def test_the_list_names_every_term_within_80_columns():
    lines = tokenops("explain", COLUMNS="80").stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert all(any(line.startswith(f"  {t.name} ") for line in lines) for t in all_terms())


def test_json_of_a_term_typed_as_several_words():
    found = tokenops_json("explain", "rework", "rate")
    assert found["name"] == "rework"
    assert list(found) == [
        *("name", "aliases", "area", "short", "what", "how", "read", "grades", "where", "see_also")
    ]


def test_a_term_loads_no_polars_and_writes_nothing(home):
    command = [sys.executable, "-P", "-X", "importtime", "-m", "tokenops.cli", "explain", "anomaly"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert "log scale" in " ".join(done.stdout.split())
    assert "polars" not in done.stderr
    assert list(home.iterdir()) == []


def decide(decision_id, evidence='{"path": "a.py"}'):
    row = {"kind": "reread", "stage": "act", "tokens": 900, "session_id": "s1"}
    spool.append("decisions", id=decision_id, evidence=evidence, **row)


def test_a_decision_is_printed_as_json_with_its_evidence():
    decide("6f1c00aa01")
    decide("7b2d00aa02")
    row = json.loads(tokenops("explain", "decision:6f1c").stdout)
    assert (row["decision_id"], row["kind"], row["stage"]) == ("6f1c00aa01", "reread", "act")
    assert (row["session_id"], row["tokens"], row["evidence"]) == ("s1", 900, {"path": "a.py"})


def test_a_decision_needs_an_id_that_only_one_has():
    with pytest.raises(UsageError, match="No decision is recorded"):
        explain("decision:6f1c")
    decide("6f1c00aa", evidence="{torn")
    decide("6f1c00aa01")
    with pytest.raises(UsageError, match="ids of 2 decisions"):
        explain("decision:6f1c")
    assert explain("6F1C00AA").evidence == "{torn"


@pytest.mark.parametrize(
    ("result", "private"),
    [
        (by_key.PrivateRow, {"key", "repo", "title"}),
        (checkup.InstructionFile, {"path"}),
        (checkup.Checkup, {"looked_in"}),
    ],
)
def test_paths_and_prompt_text_are_marked_private(result, private):
    hints = get_type_hints(result, include_extras=True)
    marks = {f.name: getattr(hints[f.name], "__metadata__", ()) for f in dataclasses.fields(result)}
    assert {name for name, marked in marks.items() if PRIVATE in marked} == private
