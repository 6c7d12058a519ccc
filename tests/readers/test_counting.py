"""Every billed response counts once, however its agent repeats, copies or replays it."""

from contextlib import closing

import pytest

import lines
from lines import (
    CLAUDE,
    CODEX,
    GEMINI,
    PI,
    append,
    claude_prompt,
    claude_reply,
    codex_context,
    codex_count,
    codex_line,
    codex_meta,
    codex_record,
    gemini_header,
    gemini_reply,
    moment,
    opencode_reply,
    opencode_row,
    pi_header,
    pi_reply,
    write,
)
from readers.reading import Refreshes, listed, turns
from support import DAY, NOW, TOKENS, read_home
from tokenops.pipelines.runner import Run
from tokenops.settings.clock import last_days

A_DAY = 86_400


@pytest.mark.parametrize("request_id", [{"requestId": "r1"}, {}])
def test_a_streamed_response_is_one_turn_with_its_largest_output(home, request_id):
    first, second, last = (claude_reply("m1", 10, output, **request_id) for output in (3, 3, 150))
    path, refreshes = write(home / CLAUDE / "s1.jsonl", first, second), Refreshes()
    refreshes.read()
    append(path, last)
    refreshes.read()

    assert listed(refreshes.tables()["turns"], "input_tokens", "output_tokens") == [(10, 150)]
    assert turns("input_tokens", "output_tokens") == [(10, 150)]


@pytest.mark.parametrize(
    "count", ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"]
)
def test_a_gateways_constant_id_is_no_identity(home, count):
    write(home / CLAUDE / "s1.jsonl", *(claude_reply("x", usage={count: n}) for n in range(40)))

    assert turns("output_tokens") == [5] * 40


def test_without_a_message_id_the_request_id_names_the_response(home):
    replies = [("r1", "u1", 3), ("r1", "u2", 150), ("r2", "u3", 7)]
    records = (claude_reply(None, 10, n, requestId=r, uuid=u) for r, u, n in replies)
    write(home / CLAUDE / "s1.jsonl", *records)

    assert turns("output_tokens") == [7, 150]


@pytest.mark.parametrize("name", ["a", "z"], ids=["copy first", "original first"])
@pytest.mark.parametrize(
    ("opening", "copied_at"),
    [
        pytest.param([], 0, id="same time"),
        pytest.param([], 60, id="new time"),
        pytest.param([lines.claude_line("queue-operation", 60, "new")], 0, id="opened later"),
    ],
)
def test_a_resumed_sessions_copy_stays_in_the_original(home, name, opening, copied_at):
    write(home / CLAUDE / "m.jsonl", claude_reply("m1", session="old", requestId="r1"))
    copy = claude_reply("m1", session="new", requestId="r2", at=copied_at)
    write(home / CLAUDE / f"{name}.jsonl", *opening, copy, claude_reply("m2", session="new", at=90))

    assert turns("response_id", "session_id", "time") == [
        ("m1", "old", moment(0)),
        ("m2", "new", moment(90)),
    ]


def test_a_side_questions_copy_stays_with_the_main_agent(home):
    write(home / CLAUDE / "s1.jsonl", claude_reply("m1", requestId="r1"))
    aside = {"isSidechain": True, "agentId": "aside", "requestId": "r2"}
    side_file = home / CLAUDE / "s1/subagents/agent-aside.jsonl"
    write(side_file, claude_reply("m1", **aside), claude_reply("m2", **aside))

    assert turns("response_id", "subagent_id") == [("m1", None), ("m2", "aside")]


def test_subagents_at_any_depth_count_in_their_parents_session(home):
    write(home / CLAUDE / "s1.jsonl", claude_reply("m0", 90, 10))
    for folder, agent, tokens in (("", "1", 40), ("workflows/run-7/", "2", 10)):
        reply = claude_reply(f"m{agent}", tokens - 1, 1, isSidechain=True, agentId=agent)
        write(home / CLAUDE / f"s1/subagents/{folder}agent-{agent}.jsonl", reply)

    assert turns("tokens", "session_id", "subagent_id", "workflow_id") == [
        (10, "s1", "2", "run-7"),
        (40, "s1", "1", None),
        (100, "s1", None, None),
    ]


@pytest.mark.parametrize(("own_file", "output"), [(False, 2), (True, 30)])
def test_a_turn_nested_in_a_progress_line_counts_once(home, own_file, output):
    nested = {"type": "assistant", "message": claude_reply("m1", 10, 2)["message"]}
    data = {"type": "agent_progress", "agentId": "a1", "message": nested}
    write(home / CLAUDE / "s1.jsonl", *[lines.claude_line("progress", data=data)] * 2)
    if own_file:
        own = claude_reply("m1", 10, 30, isSidechain=True, agentId="a1")
        write(home / CLAUDE / "s1/subagents/agent-a1.jsonl", own)

    assert turns("session_id", "subagent_id", "output_tokens") == [("s1", "a1", output)]


def test_an_advisor_is_billed_beside_the_main_model(home):
    iterations = [
        {"type": "message", "output_tokens": 200},
        {"type": "advisor_message", "output_tokens": 70, "model": "advisor"},
        {"type": "message", "output_tokens": 300},
    ]
    reply = claude_reply("m1", 0, 500, model="main", usage={"iterations": iterations})
    write(home / CLAUDE / "s1.jsonl", reply, reply)

    assert turns("model", "tokens", "purpose") == [
        ("advisor", 70, "advisor"),
        ("main", 500, "work"),
    ]


def test_only_assistant_lines_of_real_models_are_usage(home):
    usage = {"input_tokens": 10, "output_tokens": 5}
    write(
        home / CLAUDE / "s1.jsonl",
        claude_reply("m1", model="<synthetic>"),
        claude_prompt("done", toolUseResult={"usage": usage}),
        lines.claude_line("api-request", message={"id": "m2", "usage": usage}),
        {"type": "cost-state", "usage": usage},
        claude_reply("m3", 0, 0),
        claude_reply("m4", usage={"output_tokens": None}),
    )

    assert turns("response_id") == ["m4"]


@pytest.mark.parametrize(
    ("usage", "column", "value"),
    [
        ({"speed": "fast"}, "tier", "fast"),
        ({"service_tier": "batch"}, "tier", "batch"),
        ({"inference_geo": "us"}, "region", "us"),
        ({"inference_geo": "not_available"}, "region", None),
        ({"server_tool_use": {"web_search_requests": 2}}, "web_searches", 2),
        ({"cache_creation": {"ephemeral_1h_input_tokens": 30}}, "cache_write_1h_tokens", 30),
    ],
)
def test_what_changes_a_price_is_kept(home, usage, column, value):
    usage = usage | {"cache_creation_input_tokens": 50}
    write(home / CLAUDE / "s1.jsonl", claude_reply("m1", usage=usage))

    assert turns(column, "cache_write_tokens") == [(value, 50)]


@pytest.mark.parametrize(
    ("last", "region", "searches"),
    [
        pytest.param({"inference_geo": "", "iterations": []}, None, 0, id="nothing"),
        pytest.param({"inference_geo": "us"}, "us", 0, id="a region"),
        pytest.param({"server_tool_use": {"web_search_requests": 2}}, None, 2, id="searches"),
    ],
)
def test_what_only_the_last_line_of_a_response_adds_is_kept(home, last, region, searches):
    first = claude_reply("m1", output=1, usage={"inference_geo": "not_available"})
    write(home / CLAUDE / "s1.jsonl", first, claude_reply("m1", output=90, usage=last))

    assert turns("output_tokens", "region", "web_searches") == [(90, region, searches)]


NO_INFO = codex_line("event_msg", type="token_count", info=None)


@pytest.mark.parametrize("step", [0, 1], ids=["equal times", "new times"])
@pytest.mark.parametrize(
    ("events", "counted"),
    [
        pytest.param([(110, 110), (110, 110), (220, 110)], [110, 110], id="a repeat"),
        pytest.param([(110, 110), (220, 110), (50, 50)], [50, 110, 110], id="restart on resume"),
        pytest.param([(5000, 110), (5110, 110)], [110, 110], id="inherited total"),
        pytest.param(
            [({"total_tokens": total}, 110) for total in (110, 110, 220)],
            [110, 110],
            id="totals without their parts",
        ),
    ],
)
def test_codex_counts_last_usage_when_the_total_moves(home, events, counted, step):
    counts = [codex_count(*event, at=n * step) for n, event in enumerate(events)]
    write(home / CODEX / "rollout-a.jsonl", codex_meta("t1"), *counts, NO_INFO)

    assert turns("tokens") == counted


def test_a_restarted_total_may_equal_an_earlier_one(home):
    counts = [codex_count(total, 110, at) for at, total in enumerate((110, 220, 110))]
    write(home / CODEX / "rollout-a.jsonl", *counts)

    assert turns("tokens") == [110] * 3


FORKED = {"forked_from_id": "parent"}
SPAWNED = {"source": {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}}
YESTERDAY = (-A_DAY, -A_DAY + 10)


def write_parent(home, name="rollout-parent", usage=((60, 60), (100, 40))):
    counts = [codex_count(*tokens, at) for tokens, at in zip(usage, YESTERDAY, strict=True)]
    return write(home / CODEX / f"{name}.jsonl", codex_meta("parent", -A_DAY), *counts)


@pytest.mark.parametrize(
    ("link", "parent_name", "opened", "replayed"),
    [
        pytest.param(FORKED, "rollout-parent", 0, YESTERDAY, id="original times"),
        pytest.param(FORKED, "rollout-parent", 0, (0, 0), id="new times"),
        pytest.param(SPAWNED, "rollout-parent", 0, YESTERDAY, id="spawned, original times"),
        pytest.param(SPAWNED, "rollout-parent", 0, (0.01, 0.02), id="spawned, new times"),
        pytest.param(FORKED, "rollout-parent", 0, (5, 10), id="a slow replay"),
        pytest.param(FORKED, "z", 0, (5, 10), id="a renamed parent"),
        pytest.param(FORKED, "z", -2 * A_DAY, YESTERDAY, id="a fork dated before its parent"),
    ],
)
def test_forks_replay_their_parent_for_nothing(home, link, parent_name, opened, replayed):
    write_parent(home, parent_name)
    replay = codex_count(60, 60, replayed[0]), codex_count(100, 40, replayed[1])
    for fork in "abc":
        meta = codex_meta(f"fork-{fork}", opened, **link)
        write(home / CODEX / f"{fork}.jsonl", meta, *replay, codex_count(150, 50, 60))

    assert turns("time", "tokens") == [
        (moment(YESTERDAY[0]), 60),
        (moment(YESTERDAY[1]), 40),
        *[(moment(60), 50)] * 3,
    ]


@pytest.mark.parametrize("parent_goes_on", [False, True])
def test_a_fork_in_claude_codes_interface_leaves_the_history_to_its_parent(home, parent_goes_on):
    for session, at in ("parent", 90 if parent_goes_on else 5), ("fork", 60):
        first = claude_reply("m1", at=1, session=session, session_id="parent")
        own = claude_reply(f"of-{session}", at=at, session=session, session_id=session)
        write(home / CLAUDE / f"{session}.jsonl", claude_prompt("hi", session=session), first, own)

    assert dict(turns("response_id", "session_id"))["m1"] == "parent"


def test_a_fork_from_partway_replays_only_that_far(home):
    write_parent(home)
    fork = codex_meta("fork", **FORKED), codex_count(60, 60), codex_count(110, 50, 60)
    write(home / CODEX / "a.jsonl", *fork)

    assert turns("tokens") == [40, 50, 60]


def test_a_parent_that_goes_on_like_its_fork_is_not_a_replay(home):
    append(write_parent(home), codex_count(150, 50, 30))
    replay = codex_count(60, 60), codex_count(100, 40)
    write(home / CODEX / "a.jsonl", codex_meta("a", **FORKED), *replay, codex_count(150, 50, 60))

    assert turns("tokens") == [40, 50, 50, 60]


def test_a_fork_of_a_fork_counts_only_its_own(home):
    write_parent(home)
    history = [(60, 60), (100, 40), (150, 50)]
    first = [codex_count(*tokens, at) for tokens, at in zip(history, (0, 0, 60), strict=True)]
    write(home / CODEX / "a.jsonl", codex_meta("a", **FORKED), *first)
    second = [codex_count(*tokens, 100) for tokens in history]
    meta = codex_meta("b", 100, forked_from_id="a")
    write(home / CODEX / "b.jsonl", meta, *second, codex_count(170, 20, 160))

    assert turns("tokens") == [20, 40, 50, 60]


@pytest.mark.parametrize("first", [30, 50], ids=["other usage", "the parent's first usage"])
@pytest.mark.parametrize("parent_is_there", [True, False])
def test_a_child_that_starts_from_zero_loses_nothing(home, first, parent_is_there):
    if parent_is_there:
        write_parent(home, usage=((50, 50), (100, 50)))
    own = codex_count(first, first, 5), codex_count(first + 20, 20, 9)
    write(home / CODEX / "a.jsonl", codex_meta("child", **SPAWNED), *own)

    children = [row for row in turns("tokens", "session_id", "subagent_id") if row[2]]
    assert children == [(20, "parent", "child"), (first, "parent", "child")]


@pytest.mark.parametrize(
    "replay",
    [[codex_count(100, 100, -A_DAY)], [codex_meta("parent"), codex_count(100, 100)]],
    ids=["original times", "new times"],
)
def test_forks_speak_once_for_a_parent_that_is_gone(home, replay):
    for fork in "abc":
        meta = codex_meta(fork, **FORKED)
        write(home / CODEX / f"{fork}.jsonl", meta, *replay, codex_count(150, 50, 60))

    assert turns("tokens") == [50, 50, 50, 100]


RECORD, COUNT, COMPACTION = codex_record("r1", 100), codex_count(100, 100), codex_record("r2", 900)


@pytest.mark.parametrize(
    ("records", "counted"),
    [
        pytest.param([RECORD, COUNT, COMPACTION], [100, 900], id="record first"),
        pytest.param([COUNT, RECORD, COMPACTION], [100, 900], id="count first"),
        pytest.param([COUNT, RECORD, RECORD], [100], id="the record twice"),
        pytest.param([COUNT, RECORD, codex_record("r2", 100)], [100, 100], id="an equal response"),
        pytest.param([COUNT, codex_context("m"), RECORD, COUNT], [100, 100], id="resumed"),
        pytest.param([COUNT, codex_record("r1", 100, 60)], [100, 100], id="resumed later"),
    ],
)
def test_a_response_written_as_record_and_count_is_one_turn(home, records, counted):
    write(home / CODEX / "rollout-a.jsonl", codex_meta("t1"), *records)

    assert turns("tokens") == counted


def test_cache_is_taken_out_of_input_only_where_it_is_inside(home):
    inside = {"input_tokens": 100, "cached_input_tokens": 40, "cache_write_input_tokens": 30}
    inside |= {"output_tokens": 10, "reasoning_output_tokens": 5}
    write(home / CODEX / "rollout-a.jsonl", codex_record("r1", inside))
    beside = {"cache_read_input_tokens": 40, "cache_creation_input_tokens": 30}
    write(home / CLAUDE / "s1.jsonl", claude_reply("m1", 100, 10, usage=beside))
    lines.opencode_file(home, "m1", opencode_reply(100, 10, cache={"read": 40, "write": 30}))

    assert turns("harness", *TOKENS, "reasoning_tokens") == [
        ("claude-code", 100, 10, 40, 30, 0),
        ("codex", 30, 10, 40, 30, 5),
        ("opencode", 100, 10, 40, 30, 0),
    ]


def test_gemini_adds_thoughts_to_output_and_tool_prompts_to_input(home):
    reply = gemini_reply("m1", 100, 10, cached=60, thoughts=20, tool=7)
    write(
        home / GEMINI / "session-1.jsonl", gemini_header(), reply | {"tokens": None}, reply, reply
    )

    assert turns(*TOKENS, "reasoning_tokens") == [(47, 30, 60, 0, 20)]


def test_gemini_turns_that_were_taken_back_were_still_billed(home):
    listing = {"$set": {"messages": [gemini_reply("m1"), gemini_reply("m2")]}}
    removals = {"$rewindTo": "m1"}, {"$patch": {"removeIds": ["m2"]}}
    write(
        home / GEMINI / "session-1.jsonl", gemini_header(), gemini_reply("m1"), listing, *removals
    )

    assert turns("turn_id") == ["m1", "m2"]


@pytest.mark.parametrize(
    ("message", "output"),
    [
        pytest.param(opencode_reply(10, 40, reasoning=70, total=120), 110, id="beside"),
        pytest.param(opencode_reply(10, 40, reasoning=70), 110, id="too large to be inside"),
        pytest.param(opencode_reply(10, 70, reasoning=40, total=120), 110, id="smaller, beside"),
        pytest.param(opencode_reply(10, 110, reasoning=70, total=120), 110, id="inside"),
        pytest.param(lines.opencode_v2(opencode_reply(10, 70, reasoning=40)), 110, id="2.x"),
    ],
)
def test_opencode_reasoning_is_added_unless_the_total_shows_it_inside(home, message, output):
    with closing(lines.opencode_database(home)) as database:
        opencode_row(database, "m1", message)

    assert turns("output_tokens") == [output]


@pytest.mark.parametrize("version", [dict, lines.opencode_v2], ids=["1.x", "2.x"])
def test_an_opencode_fork_adds_only_its_own(home, version):
    with closing(lines.opencode_database(home)) as database:
        lines.opencode_session(database, "fork", 60)
        lines.opencode_session(database, "original")
        opencode_row(database, "copy", version(opencode_reply(90, 10, at=1)), "fork")
        opencode_row(database, "m1", version(opencode_reply(90, 10, at=1)), "original")
        opencode_row(database, "m2", version(opencode_reply(15, 5, at=61)), "fork")

    assert turns("session_id", "tokens") == [("fork", 20), ("original", 100)]


@pytest.mark.parametrize("ids", [{"responseId": "r1"}, {}], ids=["response id", "line id"])
def test_a_pi_fork_and_a_subagents_copy_add_only_their_own(home, ids):
    first = pi_reply("00000001", 90, 10, at=1, **ids)
    original = write(home / PI / "m.jsonl", pi_header("original"), first)
    fork = pi_header("fork", 60, parentSession=str(original))
    write(home / PI / "a.jsonl", fork, first, pi_reply("00000002", 15, 5, at=61))
    write(home / PI / "subagent-artifacts/copy.jsonl", first)

    assert turns("session_id", "tokens") == [("fork", 20), ("original", 100)]


def test_pi_line_ids_are_unique_only_within_a_file(home):
    for at, session in enumerate("ab"):
        write(home / PI / f"{session}.jsonl", pi_header(session), pi_reply("00000001", at=at))

    assert turns("session_id") == ["a", "b"]


@pytest.mark.parametrize("activity", [False, True])
def test_a_codex_turn_has_the_model_and_tier_then_in_force(home, activity):
    settings = {"type": "thread_settings_applied", "thread_settings": {"service_tier": "priority"}}
    records = [
        codex_count(10, 10),
        codex_context("first", effort="low"),
        codex_count(30, 20),
        codex_line("event_msg", **settings),
        codex_context("second"),
        codex_count(60, 30),
        codex_record("r1", 40),
    ]
    path, refreshes = write(home / CODEX / "a.jsonl", codex_meta("t1")), Refreshes(activity)
    for record in records:
        append(path, record)
        refreshes.read()

    assert listed(refreshes.tables()["turns"], "output_tokens", "model", "effort", "tier") == [
        (1, None, None, "standard"),
        (2, "first", "low", "standard"),
        (3, "second", None, "fast"),
        (4, "second", None, "fast"),
    ]


def undated(record):
    return {key: value for key, value in record.items() if key not in ("timestamp", "startTime")}


def test_only_usage_needs_a_time(home):
    codex = undated(codex_meta("t1")), undated(codex_context("gpt")), codex_count(10, 10)
    write(home / CODEX / "a.jsonl", *codex)
    write(home / GEMINI / "a.jsonl", undated(gemini_header()), gemini_reply(None, model="gemini"))
    write(home / PI / "a.jsonl", undated(pi_header()), pi_reply(None, model="pi"))

    assert turns("session_id", "model") == [("g1", "gemini"), ("p1", "pi"), ("t1", "gpt")]


def test_a_count_that_is_left_out_is_zero(home):
    message = {"id": "m1", "usage": {"input_tokens": 10}}
    reply = {"type": "assistant", "timestamp": lines.stamp(0), "message": message}
    write(home / CLAUDE / "s1.jsonl", claude_prompt("go"), reply)

    assert turns("tokens", "session_id", "model") == [(10, "s1", None)]


def test_a_window_cuts_turns_and_not_sessions(home):
    early, late = NOW - 10 * DAY - DAY / 2, NOW - DAY / 2
    replies = claude_reply("m1", 90, 10, at=early), claude_reply("m2", 9, 1, at=late)
    write(home / CLAUDE / "s1.jsonl", *replies)

    tables = {name: rows.lazy() for name, rows in read_home(days=1)[0].items()}

    assert listed(Run(tables, last_days(1))["turns"].collect(), "input_tokens") == [9]
