"""`coach prompts` and `coach replies`."""

import pytest

from lines import CLAUDE, claude_prompt, claude_reply, write
from readers.test_captures import TYPED
from support import CAPTURES, MINUTE, NOW, install, run_of, tokenops_json
from tokenops.reports.answer import answer
from tokenops.reports.registry import REPORTS
from tokenops.reports.views.terminal import show
from tokenops.reports.work import prompts_view, replies_view
from tokenops.reports.work.story_options import PromptsOptions, RepliesOptions


def prompts(**options):
    report = next(each for each in REPORTS if each.command == "coach prompts")
    return answer(report, PromptsOptions(**options))


def replies(**options):
    report = next(each for each in REPORTS if each.command == "coach replies")
    return answer(report, RepliesOptions(**options))


def text_of(capsys, result, module):
    show(result, module.view, "never")
    return " ".join(capsys.readouterr().out.split())


def typed(home, *texts, session="s1", **line):
    """Each prompt is answered by one turn of 1,000 tokens."""
    lines = []
    for number, text in enumerate(texts):
        place = {"session": session, "at": 10 * number} | line
        lines += [
            claude_prompt(text, **place),
            claude_reply(f"{session}{number}", 900, 100, **place),
        ]
    return write(home / CLAUDE / f"{session}.jsonl", *lines)


def advice(*groups):
    """Groups of (how many, columns). A prompt is long, distinct and names a file unless told."""
    usual = {"words": 30, "chars": 150, "names_file": True, "time": NOW - MINUTE}
    rows = [usual | columns for number, columns in groups for _ in range(number)]
    run = run_of(instructions=[{"text_hash": str(n)} | row for n, row in enumerate(rows)])
    return run["prompt_advice"].collect().select("kind", "turns_saved").rows()


YES, SAME, ORDER = {"acknowledgement": True}, {"text_hash": "same"}, {"directive": True}
FILELESS, BRIEF = {"words": 20, "names_file": False}, {"words": 2}


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        pytest.param([], [], id="no prompts"),
        pytest.param([(2, ORDER)], [("scope_directives", 6)], id="bare orders"),
        pytest.param([(3, YES), (17, {})], [], id="15% confirm"),
        pytest.param([(5, YES), (15, {})], [("fewer_confirmations", 3)], id="25% confirm"),
        pytest.param([(2, SAME)], [], id="twice is no habit"),
        pytest.param([(3, SAME)], [("stop_repeating", 2)], id="three times"),
        pytest.param([(3, SAME | {"chars": 5})], [], id="too short to matter"),
        pytest.param([(6, FILELESS), (14, {})], [], id="30% name no file"),
        pytest.param([(8, FILELESS), (12, {})], [("cite_paths", 2)], id="40% name no file"),
        pytest.param([(19, FILELESS)], [], id="too few to judge"),
        pytest.param([(20, BRIEF)], [], id="twenty brief"),
        pytest.param([(25, BRIEF)], [("front_load", 5)], id="more than twenty brief"),
        pytest.param([(25, BRIEF), (1, ORDER)], [("scope_directives", 3)], id="a last resort"),
        pytest.param(
            [(1, ORDER), (4, SAME)],
            [("stop_repeating", 3), ("scope_directives", 3)],
            id="a repeat weighs more",
        ),
    ],
)
def test_advice(groups, expected):
    assert advice(*groups) == expected


def test_lengths_fall_in_their_bands():
    run = run_of(instructions=[{"words": words} for words in (4, 5, 14, 15, 49, 50, 200, 201)])
    assert run["prompt_lengths"].collect()["prompts"].to_list() == [1, 2, 2, 2, 1]


def test_prompts_are_counted_quoted_and_outlive_their_transcript(home, capsys):
    said = ["Run the tests", "run the TESTS", "Run the tests", "ok", "why is this so slow?"]
    transcript = typed(home, *said, *["<system-reminder>Run the tests</system-reminder>"] * 3)

    result = prompts()
    transcript.unlink()
    later = prompts()

    for each in (result, later):
        figures = (each.prompts, each.vague_short, each.acknowledgements, each.short_questions)
        assert figures == (5, 4, 1, 1)
        win = each.recommendations[0]
        assert (win.kind, win.tokens_saved, win.hours_saved) == ("stop_repeating", 2000, 90 / 3600)
    assert '"Run the tests" ×3' in text_of(capsys, result, prompts_view)
    assert [(quote.text, quote.times) for quote in later.repeated] == [(None, 3)]
    assert "Cannot quote 2 prompts: the transcript is gone" in text_of(capsys, later, prompts_view)


@pytest.mark.parametrize(
    ("options", "counted", "left_out"),
    [
        ({}, 2, 1),
        ({"include_scratch": True}, 3, 0),
        ({"session_id": "ben"}, 1, 0),
        ({"session_id": "nobody"}, 0, 0),
        ({"until": "2027-01-03T11:00:05Z"}, 1, 1),
        ({"since": "30m"}, 0, 0),
    ],
)
def test_which_prompts_are_read(home, options, counted, left_out):
    typed(home, "one", "two")
    typed(home, "three", session="bench", cwd="/tmp/bench")
    result = prompts(**options)
    assert (result.prompts, result.scratch_sessions) == (counted, left_out)


def reply(id, text, **line):
    return claude_reply(id, content=[{"type": "text", "text": text}], **line)


def answered(home, *texts):
    lines = [reply(f"r{number}", text, at=number) for number, text in enumerate(texts)]
    return write(home / CLAUDE / "s1.jsonl", *lines)


@pytest.mark.parametrize(
    ("text", "words", "articles", "fillers", "letters", "code"),
    [
        pytest.param("The fix is just a test.", 6, 33.33, 16.67, 2.83, 0, id="prose"),
        pytest.param("It's done\n```\nthe a\n```\nthen", 3, 0, 0, 4, 46.43, id="a fence"),
        pytest.param("ok\n````\n```\nthe\n````", 1, 0, 0, 2, 85, id="a fence in a fence"),
        pytest.param("ok\n~~~py\nthe", 1, 0, 0, 2, 75, id="one left open"),
        pytest.param("```a``` ok", 2, 50, 0, 1.5, 0, id="inline code is no fence"),
        pytest.param("```\nx\n```", 0, None, None, None, 100, id="only code"),
    ],
)
def test_a_replys_style(home, text, words, articles, fillers, letters, code):
    answered(home, text)
    total = replies().total
    shares = (total.article_pct, total.filler_pct, total.mean_word_letters, total.code_pct)
    assert (total.words, *shares) == (words, articles, fillers, letters, code)


@pytest.mark.parametrize(
    ("texts", "likely", "saved"),
    [
        pytest.param(["fix it now " * 170] * 3, True, 351, id="terse"),  # 1530 * 1.3 * 15/85
        pytest.param(["Bug fixed."] * 2, None, None, id="too few"),
        pytest.param(["the " + "bug " * 39] * 3, False, None, id="2.5% articles"),
        pytest.param(["very " + "ok to " * 99 + "go"] * 3, False, None, id="0.5% filler"),
        pytest.param(["Ошибка исправлена."] * 3, None, None, id="another alphabet"),
        pytest.param(["het werkt weer " * 60] * 3, None, None, id="another language"),
    ],
)
def test_the_terse_verdict(home, texts, likely, saved):
    answered(home, *texts)
    [session] = replies().sessions
    assert (session.caveman_likely, session.estimated_tokens_saved) == (likely, saved)


def test_a_reply_counts_once_however_it_is_streamed_or_copied(home):
    lines = [("r1", "one"), ("r1", "one two"), ("r1", "three"), ("r1", "one two")]
    write(
        home / CLAUDE / "s1.jsonl",
        claude_prompt("hello"),
        *(reply(id, text, at=1) for id, text in lines),
        claude_reply("r2", content=[{"type": "thinking", "thinking": "not said"}], at=2),
        reply("r3", "to my parent", at=3, isSidechain=True),
        reply("r4", "API Error", at=4, model="<synthetic>"),
    )
    write(
        home / CLAUDE / "fork.jsonl",
        claude_prompt("again", session="fork", at=9),
        reply("r1", "one two", session="fork", at=1),
        reply("r5", "four", session="fork", at=10),
    )

    def counted(**options):
        return [(each.session_id, each.replies, each.words) for each in replies(**options).sessions]

    assert counted() == [("s1", 1, 3), ("fork", 1, 1)]
    assert counted(session_id="fo") == counted(since="2027-01-03T11:00:05Z") == [("fork", 1, 1)]


def test_text_that_is_not_unicode_is_still_counted_and_quoted(home):
    typed(home, *["fix \ud83d this"] * 3)
    write(home / CLAUDE / "s2.jsonl", reply("r", "two \ud83d words", session="s2"))
    assert tokenops_json("coach", "replies")["total"]["words"] == 2
    assert tokenops_json("coach", "prompts")["repeated"][0]["text"].endswith("this")


def test_a_session_whose_transcript_is_gone_is_said_to_be(home, capsys):
    transcript = answered(home, "Done.")
    typed(home, "answered without a word", session="quiet")
    assert replies().total.gone_sessions == 0
    transcript.unlink()

    assert "Left out 1 session: the transcript is gone" in text_of(capsys, replies(), replies_view)


# What the main agent said in each, not counting thoughts, summaries or the client's notices.
GREETING = ["There is a typo.", "Fixed and committed.", "The change looks right."]
LONGER = [*GREETING, "Note added.", "The subagent found one function.", "The server answered."]
FORK = "Good day would also work."
SAID = {
    "codex-0.63.0": [
        *("total now rounds. Shall I commit?", "Committed.", "It swaps int() for round()."),
        *("The audit found nothing.", "There are none."),
    ],
    "gemini-cli-0.38.2-resumed-in-0.72.0": [*GREETING, "Goodbye."],
    "gemini-cli-0.72.0": [*LONGER, "Goodbye.", FORK, FORK],
    "opencode-1.1.65": [*GREETING, FORK],
    "opencode-1.19.5-resumed-in-2.2.5": [*LONGER, "That is all.", FORK, FORK],
    "pi-0.73.1": [
        *("total() now rounds. Shall I commit?", "Committed.", "README added."),
        *("Decimal would need a schema change.", "Nothing is left."),
    ],
}


@pytest.mark.parametrize("name", TYPED)
def test_on_real_clients_only_typed_prompts_and_spoken_replies_count(home, name):
    install(CAPTURES / name, home)

    asked, told = prompts(include_scratch=True), replies().total

    assert asked.prompts == sum(map(len, TYPED[name]))
    assert (asked.quotes_gone, told.gone_sessions) == (0, 0)
    assert told.replies > 0
    if said := SAID.get(name):
        assert (told.replies, told.words) == (len(said), len(" ".join(said).split()))
