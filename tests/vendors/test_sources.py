"""Every source, against its examples and against each way that a vendor can fail."""

import asyncio
import json
import logging
from dataclasses import asdict
from datetime import datetime

import httpx
import jmespath
import msgspec
import pytest
from msgspec import structs

from tokenops.pipelines.vendors import polling, polls
from tokenops.pipelines.vendors.access import Access
from tokenops.pipelines.vendors.definition import compiled, load, sources
from tokenops.pipelines.vendors.engine import read
from tokenops.pipelines.vendors.expressions import SLOT
from tokenops.pipelines.vendors.functions import FUNCTIONS
from tokenops.pipelines.vendors.outcome import Outcome
from tokenops.reports.plans.window_words import label
from tokenops.settings.plans import LABELS
from vendors.examples import CLOCK, EXAMPLES, SECRET, credential_of, set_up

CASES = [pytest.param(t, c, id=f"{t}: {c.name}") for t, cases in EXAMPLES.items() for c in cases]
OVER_HTTP = [tag for tag, cases in EXAMPLES.items() if any(c.request for c in cases[0].call)]
BY_COMMAND = [tag for tag, cases in EXAMPLES.items() if any(c.run for c in cases[0].call)]

HOUR_BEFORE = "2027-03-10T11:00:00Z"
HUGE = b'{"a":"' + b"x" * (8 << 20) + b'"}'
CHECK = b"<!DOCTYPE html><html><head><title>Just a moment...</title></head></html>"
ECHO = f'{{"message":"bad key {SECRET}"}}'.encode()
# A site that takes cookies answers a missing sign-in with a redirect or with a page that lacks it.
FAILURES = {
    "401": ((401, {}, ECHO), "refused", ()),
    "429": ((429, {"Retry-After": "3000"}, ECHO), "rate_limited", ("refused",)),
    "500": ((500, {}, ECHO), "unavailable", ()),
    "challenge": ((403, {"Content-Type": "text/html"}, CHECK), "challenge", ()),
    "challenge as 200": ((200, {"Content-Type": "text/html"}, CHECK), "challenge", ()),
    "empty body": ((200, {}, b""), "unreadable", ("refused",)),
    "no fields": ((200, {}, b"{}"), "unreadable", ("refused",)),
    "over 8 MB": ((200, {}, HUGE), "too_large", ()),
    "redirect": ((307, {"Location": "https://other.example/"}, b""), "redirected", ("refused",)),
}


def test_every_source_has_examples_or_says_why_it_is_not_polled():
    assert set(EXAMPLES) == {source.tag for source in sources() if source.requests}
    assert all(source.requests or source.served_by or source.missing for source in sources())
    assert all(cases[0].figures for cases in EXAMPLES.values())


def test_a_card_calls_a_vendor_what_its_definitions_do():
    theirs = [each for each in sources() if each.requests and each.provider not in LABELS]

    assert [label(each.provider) for each in theirs] == [each.label for each in theirs]
    assert label("not-a-vendor") == "not-a-vendor"


def test_the_quick_copy_of_the_definitions_is_true_to_them(home, monkeypatch):
    afresh, copy = compiled.__wrapped__, home / ".tokenops/vendors/definitions.json"
    assert (afresh(), copy.parents[1].exists()) == (sources(), False)

    copy.parent.mkdir(parents=True)
    for unusable in ("{", '{"of another release": []}'):
        copy.write_text(unusable)
        assert afresh() == sources()

    parsed = sources()
    monkeypatch.setattr("tokenops.pipelines.vendors.definition.load", None)
    assert afresh() == parsed


def test_every_expression_parses_and_calls_known_functions():
    """Also those that no example reaches."""
    known = {"top", *FUNCTIONS, *jmespath.functions.Functions.FUNCTION_TABLE}
    for source in sources():
        for expression in filter(None, _expressions(source)):
            assert set(_called(jmespath.compile(expression).parsed)) <= known, source.tag


def _called(node):
    if node["type"] == "function_expression":
        yield node["value"]
    for child in node["children"]:
        yield from _called(child) if isinstance(child, dict) else ()


def _expressions(value, written=""):
    if isinstance(value, msgspec.Struct):
        for field in structs.fields(value):
            yield from _expressions(getattr(value, field.name), str(field.type))
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _expressions(each, written)
    elif isinstance(value, str):
        yield from [value] if "'expression'" in written else SLOT.findall(value)


@pytest.mark.parametrize(("tag", "case"), CASES)
def test_an_example_is_asked_for_and_read_as_written(tag, case, vendor, home, monkeypatch):
    log = set_up(case, home, monkeypatch)

    outcome = vendor.play(tag, case)

    assert outcome.state == case.state, outcome.detail
    expected = [call for call in case.call if call.request]
    for received, call in zip(vendor.received, expected, strict=True):
        received.check(call)
    assert log.read_text().splitlines() == [call.run for call in case.call if call.run]
    assert _facts(outcome.figures) == _facts(case.figures)
    assert (outcome.plan, outcome.blocked) == (case.plan, case.blocked)


def _facts(figures):
    return [
        {k: round(v, 4) if isinstance(v, float) else v for k, v in fields if v not in (None, "")}
        for fields in (asdict(figure).items() for figure in figures)
    ]


@pytest.fixture
def after_a_good_poll(tag, vendor, monkeypatch):
    """Records failures an hour after the first example, and checks that its figures stand."""
    case = EXAMPLES[tag][0]
    access = Access(load(tag), credential_of(case))
    monkeypatch.setenv("TOKENOPS_NOW", HOUR_BEFORE)
    polling.record([(access, Outcome("ok", case.figures))])
    monkeypatch.setenv("TOKENOPS_NOW", CLOCK)

    def record(outcomes):
        """A figure that any of them took away, or dated anew, would stay so."""
        polling.record([(access, outcome) for outcome in outcomes])
        [last] = polls.load().values()
        assert (last.state, last.failures) == (outcomes[-1].state, len(outcomes))
        assert last.good_at == datetime.fromisoformat(HOUR_BEFORE)
        assert last.figures == [each for each in case.figures if each.kind != "bucket"]
        assert SECRET not in polls.path().read_text()

    return record


@pytest.mark.parametrize("tag", OVER_HTTP)
def test_a_failing_vendor_gives_a_named_state_and_keeps_the_last_reading(
    tag, vendor, home, monkeypatch, caplog, after_a_good_poll
):
    caplog.set_level(logging.DEBUG)
    source, case, outcomes = load(tag), EXAMPLES[tag][0], []
    set_up(case, home, monkeypatch)
    for name, (answer, state, for_a_session) in FAILURES.items():
        outcome = vendor.play(tag, structs.replace(case, named=True), [answer])

        assert outcome.state in (state, *(for_a_session if source.session else ())), name
        assert outcome.figures == [], name
        assert outcome.detail, name
        assert SECRET not in repr(outcome) + caplog.text, name
        assert "other.example" not in {each.url.host for each in vendor.received}, name
        assert outcome.state != "rate_limited" or outcome.retry_after == 3000
        outcomes.append(outcome)
    after_a_good_poll(outcomes)


@pytest.mark.parametrize("tag", BY_COMMAND)
def test_a_failing_command_gives_a_named_state_and_keeps_the_last_reading(
    tag, vendor, home, monkeypatch, after_a_good_poll
):
    case, outcomes = EXAMPLES[tag][0], []
    for changes, states in [
        (None, {"not_installed"}),
        ({"status": 500, "reply": "boom"}, {"unavailable", "unreadable"}),
        ({"reply": ""}, {"unreadable", "unavailable"}),
        ({"reply": '{"something": "else"}\n'}, {"unreadable", "unavailable"}),
        ({"reply": HUGE.decode()}, {"too_large"}),
    ]:
        monkeypatch.setattr("tokenops.pipelines.vendors.steps.program.SECONDS", _patience(changes))
        commands = [structs.replace(call, **changes) for call in case.call] if changes else []
        set_up(case, home, monkeypatch, commands)

        outcome = vendor.play(tag, case)

        assert outcome.state in states, outcome.detail
        assert outcome.figures == []
        outcomes.append(outcome)
    after_a_good_poll(outcomes)


def _patience(changes):
    """A program that is talked to, and says nothing of use, is waited for to the deadline."""
    return 15 if changes and len(changes["reply"]) > 100 else 0.3


@pytest.mark.parametrize("tag", OVER_HTTP)
@pytest.mark.usefixtures("vendor")
def test_no_missing_field_turns_into_a_zero(tag, home, monkeypatch):
    case = EXAMPLES[tag][0]
    set_up(case, home, monkeypatch)
    answers = [call.answer for call in case.call if call.request]

    async def zeros_without_each_field():
        for at, (status, headers, body) in enumerate(answers):
            for field, lacking in _without_one_field(_json(body)):
                changed = (status, headers, json.dumps(lacking).encode())
                outcome = await _read(tag, case, [*answers[:at], changed, *answers[at + 1 :]])
                if _zeros(outcome.figures) > _zeros(case.figures):
                    yield field

    async def collected():
        return {field async for field in zeros_without_each_field()}

    assert asyncio.run(collected()) == set(case.zero_without)


async def _read(tag, case, answers):
    def answer(_):
        status, headers, body = answers.pop(0) if answers else (404, {}, b"")
        return httpx.Response(status, headers=headers, stream=httpx.ByteStream(body))

    async with httpx.AsyncClient(transport=httpx.MockTransport(answer)) as client:
        return await read(load(tag), credential_of(case), client)


def _zeros(figures):
    return sum(value == 0 for figure in figures for value in asdict(figure).values())


def _json(body):
    try:
        return json.loads(body)
    except ValueError:
        return None


def _without_one_field(value):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield key, {k: v for k, v in value.items() if k != key}
            yield from ((name, value | {key: less}) for name, less in _without_one_field(inner))
    elif isinstance(value, list):
        for at, inner in enumerate(value):
            for name, less in _without_one_field(inner):
                yield name, [*value[:at], less, *value[at + 1 :]]
