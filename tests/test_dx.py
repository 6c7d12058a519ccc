"""Episodes and their grades, against cases worked by hand and a slow model."""

import dataclasses
import random
import statistics
from collections import Counter
from datetime import timedelta
from itertools import pairwise

import pytest
from rich.console import Console

from support import CAPTURES, DAY, NOW, install, run_of, tokenops, tokenops_json
from tokenops.reports.answer import Context, answer
from tokenops.reports.registry import REPORTS
from tokenops.reports.work import dx
from tokenops.reports.work.dx_view import view
from tokenops.reports.work.options import DxOptions
from tokenops.settings.errors import UsageError
from tokenops.settings.thresholds.grades import DX, worst
from tokenops.transforms.contracts.base import contract_of
from tokenops.transforms.work import dx as dx_stages
from tokenops.transforms.work import episodes as episode_stages

START = NOW - DAY


def prompt(**columns):
    return "instructions", columns


def turn(context=1000, **columns):
    return "turns", {"input_tokens": context, "model": "large"} | columns


def call(what="ls", **columns):
    return "steps", {"kind": "shell", "call_hash": what} | columns


def edit(path, **columns):
    return call(f"edit {path}", kind="edit", path=path, **columns)


def mark(kind, **columns):
    return "marks", {"kind": kind} | columns


def others(count):
    return [call(f"other {number}") for number in range(count)]


def tables_of(events):
    """Events are a second apart, but for those that give their own `second`."""
    tables = {}
    for number, (table, columns) in enumerate(events):
        row = dict(columns)
        at = START + timedelta(seconds=row.pop("second", number))
        tables.setdefault(table, []).append(row | {"time": at})
    return tables


def column(name, *events):
    return run_of(**tables_of(events))["episodes"].collect()[name].to_list()


def report(*events, files=1, **options):
    context = Context(run_of(**tables_of(events)), [], files, demo=False)
    return dx.build(DxOptions(**options), context)


def printed(result, width=80):
    console = Console(width=width, color_system=None, markup=False)
    with console.capture() as captured:
        for part in view(result):
            console.print(part)
    return captured.get()


def words(text):
    return " ".join(text.split())


P, T, SUB = prompt(), turn(), {"subagent_id": "helper"}
STOP, DELEGATE = mark("interrupt"), call(kind="agent")
EPISODES = {
    "turns go to the latest prompt": ("turns", [P, T, T, P, T], [2, 1]),
    "turns before any prompt go nowhere": ("turns", [T, P, T], [1]),
    "sessions interleave": (
        "turns",
        [P, prompt(session_id="s2"), T, turn(session_id="s2"), T],
        [2, 1],
    ),
    "a turn at a prompt's instant is that prompt's": ("turns", [P, P, turn(second=1)], [0, 1]),
    "a subagent's turns are its parent's": ("turns", [P, T, turn(**SUB)], [2]),
    "a side call is no turn": ("turns", [P, T, turn(purpose="side")], [1]),
    "every billed token counts": (
        "tokens",
        [
            P,
            turn(1, output_tokens=20, cache_read_tokens=300),
            turn(0, cache_write_tokens=4000, **SUB),
            turn(50_000, purpose="compaction"),
        ],
        [54_321],
    ),
    "a side call alone still counts": ("tokens", [P, turn(7, purpose="side")], [7]),
    "time runs to the last turn": ("seconds", [P, T, turn(second=7.5), call(second=9)], [7.5]),
    "a later compaction adds no time": (
        "seconds",
        [P, T, turn(purpose="compaction", second=3600)],
        [1],
    ),
    "no turn, no time": ("seconds", [P], [None]),
    "context is all input": (
        "peak_context",
        [P, turn(1, cache_read_tokens=20, cache_write_tokens=300, output_tokens=4000), turn(9)],
        [321],
    ),
    "only rises are growth": (
        "context_rises",
        [P, turn(10), turn(15), turn(15), turn(4), turn(11)],
        [[5, 7]],
    ),
    "growth stops at a prompt": ("context_rises", [P, turn(10), P, turn(50), turn(52)], [[], [2]]),
    "growth passes over other contexts": (
        "context_rises",
        [P, turn(100), turn(5, **SUB), turn(1, purpose="side"), turn(8, purpose="side"), turn(110)],
        [[10]],
    ),
    "a subagent has growth of its own": (
        "context_rises",
        [P, turn(100), turn(5, **SUB), turn(9, **SUB)],
        [[4]],
    ),
    "the model of most turns": ("model", [P, T, T, turn(model="small")], ["large"]),
    "the later model wins a tie": ("model", [P, turn(model="small"), T], ["large"]),
    "a model's efforts add up": (
        "model",
        [P, *(turn(effort=effort) for effort in "abc"), *[turn(model="small")] * 2],
        ["large"],
    ),
    "subagents and side calls do not pick the model": (
        "model",
        [P, T, *[turn(model="small", **SUB), turn(model="small", purpose="side")] * 2],
        ["large"],
    ),
    "the effort of most turns": (
        "effort",
        [P, turn(effort="high"), turn(effort="high"), turn(effort="low")],
        ["high"],
    ),
    "provider, else route, else harness": (
        "provider",
        [P, turn(provider="openai", route="azure"), P, turn(route="azure"), P, T],
        ["openai", "azure", "claude-code"],
    ),
    "kind carries forward in its session": (
        "kind",
        [P, prompt(kind="lookup"), prompt(session_id="s2"), P, prompt(kind="edit"), P],
        [None, "lookup", None, "lookup", "edit", "edit"],
    ),
    "staying in a file is no rework": ("rework_edits", [P, *map(edit, "aabb")], [0]),
    "each return is one rework": ("rework_edits", [P, *map(edit, "abaab")], [2]),
    "rework stops at a prompt": ("rework_edits", [P, edit("a"), P, edit("b"), edit("a")], [0, 0]),
    "an edit of no known file is passed over": (
        "rework_edits",
        [P, *map(edit, ["a", None, "a", "b", None, "a"])],
        [1],
    ),
    "agents editing side by side are not reworking": (
        "rework_edits",
        [P, *[edit("a"), edit("b", **SUB)] * 2],
        [0],
    ),
    "a patch is an edit of each file": (
        "edits",
        [P, edit("a", step_id="p"), edit("b", step_id="p#2"), call()],
        [2],
    ),
    "a patch is one call": (
        "tool_calls",
        [P, edit("a", step_id="p"), edit("b", step_id="p#2")],
        [1],
    ),
    "50 calls back is a repeat": ("repeated_calls", [P, call(), *others(49), call()], [1]),
    "51 calls back is not": ("repeated_calls", [P, call(), *others(50), call()], [0]),
    "repeats reach over prompts": ("repeated_calls", [P, call(), P, call(), call()], [0, 2]),
    "another agent's call is no repeat": (
        "repeated_calls",
        [P, prompt(session_id="s2"), call(), call(**SUB), call(session_id="s2")],
        [0, 0],
    ),
    "a subagent's calls push none out of reach": (
        "repeated_calls",
        [P, call(), *(call(str(number), **SUB) for number in range(60)), call()],
        [1],
    ),
    "interrupted, even before any turn": ("interrupted", [P, T, P, STOP, P], [False, True, None]),
    "a limit is no interrupt": ("interrupted", [P, T, mark("limit")], [False]),
    "an agent may stop its subagent": ("interrupted", [P, T, mark("interrupt", **SUB)], [False]),
    "only the main context's compactions": (
        "compactions",
        [P, mark("compaction"), mark("compaction", **SUB), mark("compaction")],
        [2],
    ),
    "escalated": ("escalated", [P, T, DELEGATE, P, T, call(), P], [True, False, None]),
    "the next prompt rejects this answer": (
        "rejected",
        [P, T, prompt(rejection=True), T, prompt(rejection=True, session_id="s2")],
        [True, False, None],
    ),
    "a retry after an error rejects nothing": (
        "rejected",
        [P, prompt(rejection=True), T],
        [None, False],
    ),
    "first try": (
        "first_try",
        [P, T, edit("a"), P, T, STOP, P, T, DELEGATE, P, T, *map(edit, "aba"), P, STOP, P],
        [True, False, False, False, False, None],
    ),
}


@pytest.mark.parametrize(("name", "events", "expected"), EPISODES.values(), ids=EPISODES)
def test_an_episode(name, events, expected):
    assert column(name, *events) == expected


@pytest.mark.parametrize(
    ("directory", "env", "scratch"),
    [
        ("/tmp", {}, True),
        ("/tmp/bench/1", {}, True),
        ("/private/tmp/x", {}, True),
        ("/var/tmp/x", {}, True),
        ("/private/var/folders/ab/T/x", {}, True),
        (r"C:\Users\DEV~1\appdata\Local\Temp\x", {}, True),
        (r"C:\Users\dev\AppData\Local\Templates", {}, False),
        ("/tmpl/shop", {}, False),
        ("/work/tmp/shop", {}, False),
        (None, {}, False),
        ("/fast (a+b)/x", {"TMPDIR": "/fast (a+b)/"}, True),
        ("/faster/x", {"TMPDIR": "/fast"}, False),
        ("/work/shop", {"TMPDIR": "/"}, False),
        ("/home/dev/tmp/x", {"TMPDIR": "/home/dev/tmp"}, True),
        ("/tmp/h/shop", {"HOME": "/tmp/h"}, False),
        ("/tmp/h2/shop", {"HOME": "/tmp/h"}, True),
        ("/private/var/folders/h/shop", {"HOME": "/var/folders/h"}, False),
        ("/tmp/x", {"HOME": "/"}, True),
        ("/tmp/x", {"HOME": "/home/\udcff"}, True),
    ],
)
def test_a_scratch_directory(monkeypatch, directory, env, scratch):
    for name, value in ({"HOME": "/home/dev"} | env).items():
        monkeypatch.setenv(name, value)
    assert column("scratch", prompt(directory=directory)) == [scratch]


def test_a_windows_temp_root_matches_in_any_case():
    given = {"temp_roots": ["D:\\Scratch"], "home": "C:\\Users\\dev"}
    rows = [{"directory": d, "session_id": d} for d in ("d:\\scratch\\x", "D:\\Scratchy")]
    found = run_of(given=given, instructions=rows)["episodes"].collect()
    assert found["scratch"].to_list() == [True, False]


def test_a_session_is_scratch_by_where_it_began():
    here, there = prompt(), prompt(directory="/tmp/x")
    assert column("scratch", here, there) == [False, False]
    assert column("scratch", prompt(directory=None), there, here) == [True, True, True]


@pytest.mark.parametrize(
    ("options", "prompts", "left_out"),
    [
        ({}, 2, 2),
        ({"include_scratch": True}, 5, 0),
        ({"source": "codex"}, 1, 1),
        ({"source": "codex", "include_scratch": True}, 3, 0),
        ({"source": "pi"}, 0, 0),
    ],
)
def test_options_choose_the_sessions(options, prompts, left_out):
    result = report(
        prompt(),
        prompt(session_id="s2", directory="/tmp/a"),
        prompt(session_id="s3", harness="codex"),
        *[prompt(session_id="s4", harness="codex", directory="/tmp/b")] * 2,
        **options,
    )
    assert (result.metrics.prompts, result.scratch_sessions) == (prompts, left_out)


def test_a_source_may_be_short_or_in_any_case():
    names = ["claude", "Claude-Code", "GEMINI", "gemini-cli", "OpenCode"]
    harnesses = ["claude-code", "claude-code", "gemini-cli", "gemini-cli", "opencode"]
    assert [DxOptions(source=name).harness() for name in names] == harnesses


@pytest.mark.parametrize("source", ["cursor", "", "code"])
def test_an_unknown_source_is_refused_with_the_known_ones(source):
    with pytest.raises(UsageError, match="claude-code, codex, opencode, gemini-cli, pi"):
        DxOptions(source=source)


@pytest.mark.parametrize(
    ("metric", "bounds", "step"),
    [
        ("turns", (5, 12, 25), 0.5),
        ("duration", (120, 600, 1800), 0.1),
        ("rework", (5, 15, 30), 0.1),
        ("interrupt", (2, 8, 20), 0.1),
        ("escalation", (40, 70, 90), 0.1),
        ("first_try", (80, 60, 40), -0.1),
        ("context_growth", (10_000, 40_000, 100_000), 0.5),
        ("compaction", (0.5, 1.5, 3), 0.01),
    ],
)
def test_a_bound_earns_its_grade_and_just_past_it_the_next(metric, bounds, step):
    values = [value for bound in bounds for value in (bound, bound + step)]
    assert [DX[metric].grade(value) for value in [*values, None]] == [*"ABBCCF", None]


@pytest.mark.parametrize(
    ("grades", "expected"),
    [
        ({"turns": "B", "rework": "F", "interrupt": "C"}, ("F", "rework")),
        ({"turns": "C", "rework": None, "interrupt": "C"}, ("C", "turns")),
        ({"turns": "A", "rework": None}, ("A", None)),
        ({"turns": None}, (None, None)),
    ],
)
def test_overall_is_the_worst_grade(grades, expected):
    assert worst(grades) == expected


S2 = {"session_id": "s2"}
DAY_OF_WORK = [
    *(P, turn(1000), turn(3000, second=10), *map(edit, "aba"), mark("compaction")),
    *(prompt(rejection=True, second=100), turn(4000, second=130), mark("interrupt", second=131)),
    prompt(second=200, **S2),
    *(turn(1000 * n * n, second=200 + 50 * n, **S2) for n in range(1, 7)),
    call(kind="agent", second=250, **S2),
    *(prompt(second=600, **S2), turn(500, second=620, **S2)),
    prompt(second=700, **S2),
]


def test_every_figure_of_a_small_day():
    result = report(*DAY_OF_WORK)
    assert dataclasses.asdict(result.metrics) | {"by_effort": []} == {
        "sessions": 2,
        "prompts": 5,
        "median_turns_per_prompt": 1.5,  # 1 1 2 6
        "p90_turns_per_prompt": 4.8,
        "median_seconds_per_prompt": 25,  # 10 20 30 300
        "p90_seconds_per_prompt": 219,
        "median_tokens_per_prompt": 4000,  # 500 4000 4000 91000
        "median_tool_calls_per_prompt": 0.5,  # 0 0 1 3
        "rework_rate_pct": 33.3,
        "total_edits": 3,
        "interrupt_rate_pct": 25,
        "escalation_rate_pct": 25,
        "first_try_rate_pct": 25,
        "median_context_growth_tokens": 6000,  # 2 3 5 7 9 11 thousand
        "compactions_per_session": 0.5,
        "by_effort": [],
        "by_provider": [],
    }
    assert result.grades == {
        **dict.fromkeys(("turns", "duration", "escalation", "context_growth", "compaction"), "A"),
        **dict.fromkeys(("rework", "interrupt", "first_try", "overall"), "F"),
        "overall_driver": "rework",
    }
    assert result.quality == dx.Quality(25, 25, [], None)
    assert result.unanswered_prompts == 1


def test_the_summary_is_the_default_report():
    events = [*DAY_OF_WORK, prompt(session_id="s3", directory="/tmp/x")]
    summary, full = dx.summary(run_of(**tables_of(events))), report(*events)
    assert (summary.sessions, summary.instructions) == (2, 5)
    assert (summary.overall, summary.driver) == ("F", "rework")
    assert summary.grades.items() < full.grades.items()
    assert summary.recommendation == full.recommendation


def test_what_did_not_happen_is_not_graded():
    ungraded = {name for name, grade in report(P, T).grades.items() if grade is None}
    assert ungraded == {"rework", "context_growth", "overall_driver"}
    assert set(report(P, P).grades.values()) == set(report().grades.values()) == {None}


def test_a_rate_is_graded_as_it_is_shown():
    result = report(P, T, *map(edit, "abababab"), *[edit("b")] * 111)  # 6 of 119 is 5.04%
    assert (result.metrics.rework_rate_pct, result.grades["rework"]) == (5.0, "A")


GROWING, LONG = [turn(1), turn(50_001)], [T] * 13


@pytest.mark.parametrize(
    ("events", "metric", "evidence"),
    [
        ([*GROWING, *LONG, STOP, *map(edit, "abcda")], "rework", "20%"),
        ([*GROWING, *LONG, STOP], "interrupt", "100%"),
        ([*GROWING, *LONG, DELEGATE], "context_growth", "50.0k"),
        ([*LONG, DELEGATE], "turns", "13 turns"),
        ([T, DELEGATE], "first_try", "0%"),
    ],
)
def test_the_first_weak_metric_gets_the_recommendation(events, metric, evidence):
    advice = report(P, *events).recommendation
    assert advice.metric == metric
    assert evidence in advice.evidence


def test_slowness_alone_gets_no_recommendation():
    result = report(P, turn(second=2000))
    assert (result.grades["overall_driver"], result.recommendation) == ("duration", None)


def test_small_groups_are_marked_or_left_out():
    metrics = report(
        *[P, turn(effort="high", provider="a"), turn(effort="high", provider="a")] * 29,
        *[P, turn(effort="low", provider="a")] * 30,
        *[P, turn(model="small", provider="b")] * 20,
        *[P, turn(model="small", provider="c")] * 19,
        P,
    ).metrics
    assert [
        (row.model, row.effort, row.prompts, row.median_turns_per_prompt, row.too_small)
        for row in metrics.by_effort
    ] == [
        ("large", "low", 30, 1, False),
        ("large", "high", 29, 2, True),
        ("small", None, 39, 1, False),
    ]
    assert [(row.provider, row.prompts) for row in metrics.by_provider] == [("a", 59), ("b", 20)]


def band(context, prompts=50, repeats=0):
    """A session of instructions with one tool call each."""
    own = {"session_id": str(context)}
    return [
        event
        for number in range(prompts)
        for event in (prompt(**own), turn(context, **own), call(str(max(number, repeats)), **own))
    ]


def test_a_context_band_holds_its_top_and_needs_fifty_instructions():
    sizes = (200_000, 200_001, 800_000, 800_001, 1_500_000)
    events = [event for size in sizes for event in band(size, repeats=size // 100_000)]
    assert report(*events, *band(500_000, 49)).quality.by_context == [
        dx.ContextBand(0, 200_000, 50, 0, 4),
        dx.ContextBand(200_000, 400_000, 50, 0, 4),
        dx.ContextBand(600_000, 800_000, 50, 0, 16),
        dx.ContextBand(800_000, None, 100, 0, 23),
    ]


@pytest.mark.parametrize(
    ("below", "above", "drift"),
    [
        pytest.param((50, 12), (50, 15), dx.Drift(600_000, 30, 24), id="a quarter more"),
        pytest.param((50, 12), (51, 15), None, id="just under a quarter"),
        pytest.param((50, 0), (50, 1), dx.Drift(600_000, 2, 0), id="only above"),
        pytest.param((50, 0), (50, 0), None, id="no repeats"),
        pytest.param((50, 1), (49, 40), None, id="too few above"),
        pytest.param((49, 1), (50, 40), None, id="too few below"),
    ],
)
def test_drift(below, above, drift):
    assert report(*band(600_000, *below), *band(600_001, *above)).quality.drift == drift


def random_events(rng, count):
    for _ in range(count):
        session = {"session_id": rng.choice(["s1", "s2"])}
        agent = session | {"subagent_id": rng.choice([None] * 5 + ["x", "y"])}
        purpose = rng.choice(["work"] * 6 + ["side", "compaction"])
        weights = {
            2: prompt(rejection=rng.random() < 0.3, **session),
            12: turn(rng.randrange(1, 60), purpose=purpose, model=rng.choice("mn"), **agent),
            10: call(str(rng.randrange(40)), **agent),
            8: edit(rng.choice("abc"), **agent),
            0.5: call("delegate", kind="agent", **agent),
            1: mark(rng.choice(["interrupt", "compaction", "limit"]), **agent),
        }
        yield rng.choices(list(weights.values()), list(weights))[0]


def slow_episodes(events):
    """Walk the events in order, filing each under its session's latest prompt."""
    found, latest, calls = [], {}, {}
    for second, (table, row) in enumerate(events):
        session, agent = row["session_id"], row.get("subagent_id")
        if table == "instructions":
            if session in latest:
                latest[session]["rejected"] = row["rejection"]
            latest[session] = {"start": second, "rejected": False, "session": session}
            latest[session] |= {"turns": [], "steps": [], "marks": []}
            found.append(latest[session])
        elif session in latest:
            row = row | {"second": second}
            if table == "steps":
                earlier = calls.setdefault((session, agent), [])
                row["repeated"] = row["call_hash"] in earlier[-50:]
                earlier.append(row["call_hash"])
            latest[session][table].append(row)
    return [slow_figures(episode) for episode in found]


def slow_figures(episode):
    work = [row for row in episode["turns"] if row["purpose"] == "work"]
    edits = [row for row in episode["steps"] if row["kind"] == "edit"]
    marks = [row["kind"] for row in episode["marks"] if row["subagent_id"] is None]
    rises, rework = [], 0
    for agent in (None, "x", "y"):
        sizes = [row["input_tokens"] for row in work if row["subagent_id"] == agent]
        rises += [after - before for before, after in pairwise(sizes) if after > before]
        paths = [row["path"] for row in edits if row["subagent_id"] == agent]
        rework += sum(path in paths[:n] and path != paths[n - 1] for n, path in enumerate(paths))
    main = [row for row in work if row["subagent_id"] is None] or work
    models = Counter(row["model"] for row in reversed(main)).most_common()
    outcomes = {
        "interrupted": "interrupt" in marks,
        "escalated": any(row["kind"] == "agent" for row in episode["steps"]),
        "rejected": episode["rejected"],
    }
    outcomes["first_try"] = not (rework or outcomes["interrupted"] or outcomes["escalated"])
    return (outcomes if work or outcomes["interrupted"] else dict.fromkeys(outcomes)) | {
        "session_id": episode["session"],
        "model": models[0][0] if models else None,
        "turns": len(work),
        "tokens": sum(row["input_tokens"] for row in episode["turns"]),
        "seconds": work[-1]["second"] - episode["start"] if work else None,
        "peak_context": max((row["input_tokens"] for row in work), default=None),
        "context_rises": sorted(rises),
        "tool_calls": len(episode["steps"]),
        "repeated_calls": sum(row["repeated"] for row in episode["steps"]),
        "edits": len(edits),
        "rework_edits": rework,
        "compactions": marks.count("compaction"),
    }


def slow_metrics(episodes):
    def known(name):
        return [each[name] for each in episodes if each[name] is not None]

    def answered(name):
        return [each[name] for each in episodes if each["turns"]]

    def p90(name):
        return statistics.quantiles(answered(name), n=10, method="inclusive")[-1]

    rises = [rise for each in episodes for rise in each["context_rises"]]
    medians = ("turns", "seconds", "tokens", "tool_calls")
    return {
        **{f"median_{name}_per_prompt": statistics.median(answered(name)) for name in medians},
        "p90_turns_per_prompt": p90("turns"),
        "p90_seconds_per_prompt": p90("seconds"),
        "rework_rate_pct": 100 * sum(known("rework_edits")) / sum(known("edits")),
        "repeated_rate_pct": 100 * sum(known("repeated_calls")) / sum(known("tool_calls")),
        "interrupt_rate_pct": 100 * statistics.mean(known("interrupted")),
        "escalation_rate_pct": 100 * statistics.mean(known("escalated")),
        "rejected_rate_pct": 100 * statistics.mean(known("rejected")),
        "first_try_rate_pct": 100 * statistics.mean(known("first_try")),
        "median_context_growth_tokens": statistics.median(rises),
        "compactions_per_session": sum(known("compactions")) / len(set(known("session_id"))),
    }


def episode_rows(run):
    rows = run["episodes"].collect().to_dicts()
    return [row | {"context_rises": sorted(row["context_rises"])} for row in rows]


@pytest.mark.parametrize("seed", range(10))
def test_the_stages_agree_with_a_slow_model(seed):
    rng = random.Random(seed)
    events = list(random_events(rng, 600))
    shuffled = {name: rng.sample(rows, len(rows)) for name, rows in tables_of(events).items()}
    run, expected = run_of(**shuffled), slow_episodes(events)
    assert [{name: row[name] for name in expected[0]} for row in episode_rows(run)] == expected
    figures, slow = run["dx_metrics"].collect().row(0, named=True), slow_metrics(expected)
    assert {name: figures[name] for name in slow} == pytest.approx(slow, abs=0.0501)


@pytest.mark.parametrize("seed", range(5))
def test_rows_at_one_instant_give_one_answer_in_any_order(seed):
    rng = random.Random(seed)
    tables = tables_of(
        (table, row | {"second": rng.randrange(12), f"{table[:-1]}_id": f"row{number}"})
        for number, (table, row) in enumerate(random_events(rng, 600))
    )
    shuffled = {name: rng.sample(rows, len(rows)) for name, rows in tables.items()}
    assert episode_rows(run_of(**tables)) == episode_rows(run_of(**shuffled))


CROWDED = [
    *band(100_000, repeats=5),
    *band(700_000, repeats=20),
    *[P, turn(model="claude-sonnet-4-5-20250929", effort="medium", provider="anthropic")] * 20,
]


@pytest.mark.parametrize("events", [[], [P], [*DAY_OF_WORK, *CROWDED]], ids=len)
def test_the_frames_keep_their_contracts(events):
    run = run_of(**tables_of(events))
    names = [
        name
        for module in (episode_stages, dx_stages)
        for name, stage in vars(module).items()
        if getattr(stage, "__module__", None) == module.__name__ and name[0] != "_"
    ]
    assert {"episodes", "dx_drift"} <= set(names)
    for name in names:
        contract_of(name).validate(run[name].collect())


@pytest.mark.parametrize("width", [80, 60])
def test_the_view_fits_without_cutting_a_name_or_figure(width):
    text = printed(report(*CROWDED), width)
    assert "…" not in text
    assert ("TOKENS" in text.partition("By provider")[0]) == (width == 80)
    assert "claude-sonnet-4-5-20250929 medium *20 1 100.0%" in words(text)
    assert "large - 100 1 100.0%" in words(text)
    assert "600k to 800k 50 0.0% 40.0%" in words(text)
    assert "40.0% of tool calls are repeats, against 10.0% below" in words(text)


@pytest.mark.parametrize(
    ("events", "options", "advice"),
    [
        ([], {"files": 0}, "tokenops dx --demo"),
        ([], {}, "Try --days 30."),
        ([P, T], {"source": "pi"}, "leave out --source"),
        ([prompt(directory="/tmp/x")], {}, "1 session in throwaway directories"),
    ],
)
def test_with_nothing_to_grade_it_says_what_to_do(events, options, advice):
    assert advice in words(printed(report(*events, **options)))


@pytest.mark.parametrize("capture", sorted(CAPTURES.iterdir()), ids=lambda path: path.name)
def test_a_real_client_is_graded_on_its_own_models(home, capture):
    truth = install(capture, home)
    result = answer(next(each for each in REPORTS if each.command == "dx"), DxOptions())
    rows = result.metrics.by_effort
    assert {row.model for row in rows} <= set(truth["models"])
    assert sum(row.prompts for row in rows) + result.unanswered_prompts == result.metrics.prompts
    assert result.grades["turns"] == "A"


def test_the_command_line(home):
    install(CAPTURES / "claude-code-2.1.358", home)
    install(CAPTURES / "codex-0.177.4", home)
    result = tokenops_json("dx", "--source", "Claude", "--days", 3, "--include-scratch")
    assert list(result)[:4] == ["window", "metrics", "grades", "recommendation"]
    # Of 23 prompts in 5 sessions, 4 met an error, 2 were interrupted and 4 called a subagent.
    expected = {"sessions": 5, "prompts": 23, "total_edits": 3, "compactions_per_session": 0.4}
    expected |= {"interrupt_rate_pct": 10.5, "escalation_rate_pct": 21.1}
    assert result["metrics"].items() >= (expected | {"first_try_rate_pct": 68.4}).items()
    assert result["recommendation"]["metric"] == result["grades"]["overall_driver"] == "interrupt"
    refused = tokenops("dx", "--source", "cursor", check=False)
    assert (refused.returncode, refused.stdout) == (2, "")
