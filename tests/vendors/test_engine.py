"""What the engine does for any definition, and the functions that expressions call."""

import asyncio
import gzip
import tomllib

import httpx
import msgspec
import pytest

from loopback import dripping, reply, serving
from tokenops.pipelines.vendors.definition import Source
from tokenops.pipelines.vendors.engine import read
from tokenops.pipelines.vendors.expressions import evaluate
from tokenops.pipelines.vendors.outcome import Credential, secret_pieces

NOON = 1804680000  # the examples' clock
BALANCE = "[[balance]]\namount = \"find([first, second], 'credit')\"\n"
FIRST = '[[request]]\nname = "first"\nurl = "https://acme.example/me"\n'


def source(text):
    about = dict.fromkeys(("tag", "provider", "label", "reads", "credit"), "acme")
    return msgspec.convert(about | {"evidence": "client"} | tomllib.loads(text + BALANCE), Source)


def ask(vendor, text, *answers, **credential):
    answers = [a if isinstance(a, tuple) else (200, {}, a.encode()) for a in answers]
    outcome = vendor.read(source(text), Credential(**{"secret": "SECRET"} | credential), answers)
    return outcome, [str(each.url) for each in vendor.received]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("num('1,204.50')", 1204.5),
        ("[num(`true`), num('nan'), num('1e999'), num('')]", [None] * 4),
        ("[add(`1`, gone), div(`1`, `0`), pct(`1`, `0`), sum(`[]`), sum(`[null]`)]", [None] * 5),
        ("[length(gone), lower(gone), match(gone, 'a'), date(gone), jwt('x')]", [None] * 5),
        ("[pct('5', `20`), pct_left(`5`, `20`), sum(['0.1', gone, `0.4`])]", [25, 75, 0.5]),
        ("[time(`1804680000000000`), time('1804680000000'), time('2027-03-10T12:00')]", [NOON] * 3),
        ("time('2027-03-10 20:00:00', '', 'Asia/Shanghai')", NOON),
        ("time('March 10, 2027 at 12:00 PM', '%B %d, %Y at %I:%M %p')", NOON),
        ("[time(`0`), time(`-1`), time(`1e30`), time('soon')]", [None] * 4),
        ("[seconds('5m'), seconds('1M'), seconds('1mo')]", [300, 2_592_000, 2_592_000]),
        ("[seconds('PT720H'), seconds('P30D'), seconds('monthly')]", [2_592_000] * 3),
        ("date(add_months('2027-01-31', `1`))", "2027-02-28T00:00:00Z"),
        ("date(start_of('month', now()))", "2027-03-01T00:00:00Z"),
        ('find(`{"a": ["{\\"b\\": 0}"]}`, \'c\', \'b\')', 0),
        ("`[1, 5]`[?@ > top().least]", [5]),
        ("[if(`0`, 'a', 'b'), if(`[]`, 'a')]", ["a", None]),
    ],
)
@pytest.mark.usefixtures("vendor")
def test_a_function(expression, expected):
    assert evaluate(expression, {"least": 2}) == expected


@pytest.mark.parametrize(
    ("given", "path"),
    [("a/../b?c#d", "a%2F..%2Fb%3Fc%23d"), ("..", "%2E%2E"), ("@b.example", "%40b.example")],
)
def test_a_value_stays_in_its_segment_of_the_path(vendor, given, path):
    text = '[[request]]\nname = "first"\nurl = "https://acme.example/${scope}/x"\n'

    assert ask(vendor, text, "{}", scope=given)[1] == [f"https://acme.example/{path}/x"]


@pytest.mark.parametrize(
    ("host", "under", "asked"),
    [
        ("eu.acme.example", "acme.example", True),
        ("eu.acme.example", "", False),
        ("notacme.example", "acme.example", False),
        ("other.example/.acme.example", "acme.example", False),
        ("eu.acme.example:8443", "acme.example", False),
        ("other.example#.acme.example", "acme.example", False),
    ],
)
def test_a_host_from_an_answer_must_be_the_vendors(vendor, host, under, asked):
    second = f'[[request]]\nname = "second"\nurl = "https://${{first.host}}/x"\nunder = "{under}"\n'

    outcome, urls = ask(vendor, FIRST + second, f'{{"host": "{host}"}}', '{"credit": 1}')

    assert (outcome.state, len(urls)) == (("ok", 2) if asked else ("unreadable", 1))


@pytest.mark.parametrize(("status", "state", "calls"), [(404, "ok", 2), (401, "refused", 1)])
def test_another_path_is_tried_unless_the_key_was_refused(vendor, status, state, calls):
    text = (
        '[[request]]\nname = "first"\nurl = ["https://acme.example/a", "https://acme.example/b"]\n'
    )

    outcome, urls = ask(vendor, text, (status, {}, b""), '{"credit": 1}')

    assert (outcome.state, len(urls)) == (state, calls)


def test_a_second_region_is_asked_when_the_first_refuses(vendor):
    text = 'region = [{site = "https://acme.example"}, {site = "https://cn.acme.example"}]\n'
    text += '[[request]]\nname = "first"\nurl = "${region.site}/x"\n'

    outcome, urls = ask(vendor, text, (401, {}, b""), '{"credit": 1}')

    assert (outcome.state, urls) == ("ok", ["https://acme.example/x", "https://cn.acme.example/x"])


def test_a_cookie_that_a_server_sets_is_not_sent_on(vendor):
    second = '[[request]]\nname = "second"\nurl = "https://acme.example/x"\nanonymous = true\n'

    ask(vendor, FIRST + second, (200, {"Set-Cookie": "a=b"}, b"{}"))

    assert not {"cookie", "authorization"} & set(vendor.received[1].headers)


def test_an_error_does_not_repeat_a_key_that_a_reply_put_in_a_path(vendor):
    second = '[[request]]\nname = "second"\nurl = "https://acme.example/${first.id}?q=1"\n'

    outcome, _ = ask(vendor, FIRST + second, '{"id": "SECRET"}', (500, {}, b""))

    assert outcome.detail == "acme.example/… answered 500"


@pytest.mark.parametrize("secret", ["a=1; session=SECRET; b=2", "team:SECRET", "session=SECRET=="])
def test_each_part_of_a_credential_is_a_secret(secret):
    assert any(piece.startswith("SECRET") for piece in secret_pieces(secret))
    assert "session" not in secret_pieces(secret)


PACKED = {"Content-Encoding": "gzip"}


@pytest.mark.parametrize(
    ("answer", "state", "wait"),
    [
        ((200, PACKED, gzip.compress(b'{"credit": 1}')), "ok", None),
        ((200, PACKED, gzip.compress(b" " * (9 << 20), 1)), "too_large", None),
        ((200, PACKED, b"plain"), "unreadable", None),
        ((200, PACKED, gzip.compress(b'{"credit": 1}')[:-4]), "unreadable", None),
        ((401, PACKED, b""), "refused", None),
        ((200, {}, b"[" * 100_000), "unreadable", None),
        ((200, {}, b'{"credit": NaN}'), "unreadable", None),
        ((200, {"Content-Length": 99}, b'{"credit": 1}'), "unavailable", None),
        ((429, {"Retry-After": "Wed, 10 Mar 2027 12:10:00 GMT"}, b""), "rate_limited", 600),
        ((429, {"Retry-After": "later"}, b""), "rate_limited", None),
    ],
    ids=[
        "packed",
        "bomb",
        "not packed",
        "packed and cut",
        "packed and empty",
        "deep",
        "nan",
        "cut short",
        "a date",
        "no time",
    ],
)
def test_an_odd_reply(vendor, answer, state, wait):
    outcome, _ = ask(vendor, FIRST, answer)

    assert (outcome.state, outcome.retry_after) == (state, wait)


def test_a_key_with_a_line_break_is_not_sent(vendor):
    outcome, urls = ask(vendor, FIRST, "{}", secret="SECRET\r\nHost: other.example")

    assert (outcome.state, urls) == ("refused", [])


def test_the_deadline_covers_a_reply_that_never_pauses(monkeypatch):
    monkeypatch.setattr("tokenops.pipelines.vendors.exchange.SECONDS", 0.2)

    async def reading(url):
        async with httpx.AsyncClient(verify=False) as client:
            text = f'[[request]]\nname = "first"\nurl = "{url}"\n'
            return await read(source(text), Credential("SECRET"), client)

    with serving(dripping(reply(b" " * 999), 80)) as (url, _):
        outcome = asyncio.run(reading(url))

    assert outcome.state == "unavailable"
    assert outcome.detail.endswith("gave no whole reply in 0.2 s")


def test_a_program_gets_no_other_vendors_key_and_is_ended_at_its_deadline(
    vendor, home, monkeypatch
):
    monkeypatch.setattr("tokenops.pipelines.vendors.steps.program.SECONDS", 0.5)
    monkeypatch.setenv("OTHER_API_KEY", "SECRET")
    (program := home / "acme").write_text('#!/bin/sh\nenv > "$HOME/seen"\nsleep 30\n')
    program.chmod(0o700)
    monkeypatch.setenv("ACME_CLI_PATH", str(program))

    outcome, _ = ask(vendor, '[[request]]\nname = "first"\nrun = ["acme"]\n')

    assert (outcome.state, outcome.detail) == ("unavailable", "acme gave no answer in 0.5 s")
    assert "SECRET" not in (home / "seen").read_text()
