"""What the client and the upstream each see, and what is recorded, when things go wrong."""

import gzip
import json
import threading
import time
from http.client import HTTPConnection, IncompleteRead

import brotli
import pytest
import zstandard

from proxy.vendors import (
    KEY,
    PAUSE,
    Upstream,
    chat,
    counts,
    event,
    gemini,
    messages,
    proxy,
    spooled,
    stream,
    whole,
)
from serving import until
from tokenops.guards.boundaries import answers
from tokenops.settings import paths
from tokenops.settings.edits import edit_config

BODY = b'{"model": "claude-opus-5-5",  "n": 1.50, "messages": [{"model": "claude-opus-5-5"}]}'
EVENTS = [event(each) for each in messages().events]


def sent(url, path="/mock/v1/messages", body=BODY, method="POST", **headers):
    """By a client that tidies nothing."""
    connection = HTTPConnection(url.removeprefix("http://"), timeout=20)
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request(method, path, body, named)
    return connection


def asked(*arguments, **options):
    connection = sent(*arguments, **options)
    try:
        reply = connection.getresponse()
        return reply.status, dict(reply.headers), reply.read()
    finally:
        connection.close()


def unknown():
    return [json.loads(row["detail"])["partial"] for row in spooled("events")]


def test_a_request_arrives_as_it_was_sent_but_for_our_headers(upstream):
    upstream.replies += [whole(messages().body(False), set_cookie="a=b"), whole(b"{}")]
    ours = {f"x_tokenops_{name}_id": name for name in ("workflow", "agent", "session", "execution")}
    theirs = {"x_api_key": KEY, "anthropic_beta": "new", "connection": "x-hop", "x_hop": "1"}
    with proxy() as url:
        asked(url, "/mock/v1/messages?beta=true&a=%2F", **ours, **theirs, x_tokenops_user_id="u")
        asked(url, "/mock/v1/models", None, "GET")
    first, second = upstream.asked
    assert (first.target, first.body) == ("/base/v1/messages?beta=true&a=%2F", BODY)
    assert {name.lower(): value for name, value in first.headers.items()} == {
        "host": upstream.url.removeprefix("http://"),
        "accept-encoding": "identity",
        "content-length": str(len(BODY)),
        "x-api-key": KEY,
        "anthropic-beta": "new",
    }
    assert (second.command, "cookie" in second.headers) == ("GET", False)
    [turn] = spooled("turns")
    ids = [turn[f"{name}_id"] for name in ("workflow", "subagent", "session", "execution")]
    assert ids == ["workflow", "agent", "session", "execution"]


REPLIES = {
    "429": (429, b'{"error":"slow down"}', {"retry-after": "7"}, 0),
    "500": (500, b"<h1>oops</h1>", {"content-type": "text/html"}, 0),
    "529": (529, messages().body(False), {"x-should-retry": "true"}, 0),
    "a redirect is not followed": (307, b"", {"location": "/elsewhere"}, 0),
    "compressed": (200, gzip.compress(messages().body(True)), {"content-encoding": "gzip"}, 1),
}


@pytest.mark.parametrize(("status", "body", "headers", "turns"), REPLIES.values(), ids=REPLIES)
def test_a_reply_reaches_the_client_as_it_was(upstream, status, body, headers, turns):
    upstream.replies.append(
        whole(body, status, **{k.replace("-", "_"): v for k, v in headers.items()})
    )
    with proxy() as url:
        got = asked(url)
    usual = {"content-type": "application/json", "content-length": str(len(body))}
    assert got == (status, usual | headers, body)
    assert (len(upstream.asked), len(spooled("turns")), unknown()) == (1, turns, [])


def test_a_slow_stream_is_passed_on_as_it_arrives(upstream):
    data = b"".join(EVENTS)
    upstream.replies.append(stream(data[:90], PAUSE, data[90:]))
    with proxy() as url:
        reply = (connection := sent(url)).getresponse()
        assert reply.read(90) == data[:90]
        time.sleep(0.1)
        upstream.resume.set()
        assert reply.read() == data[90:]
        connection.close()
    [turn] = spooled("turns")
    assert (counts(turn), turn["partial"]) == (messages().counts, False)
    assert 100 <= turn["latency_ms"] < 20_000


def test_a_stream_that_breaks_off_does_so_for_the_client_and_is_partial(upstream):
    upstream.replies.append([b"".join(stream(*EVENTS[:3], ended=False))])
    with proxy() as url, pytest.raises(IncompleteRead) as cut:
        asked(url)
    assert cut.value.partial == b"".join(EVENTS[:3])
    [turn] = spooled("turns")
    assert (counts(turn), turn["partial"]) == ((11, 700, 30, 1, 0), True)


def test_a_reset_before_any_reply_is_a_502_that_repeats_no_key(upstream, caplog):
    upstream.replies.append([])
    with proxy() as url:
        status, _, body = asked(url, f"/mock/v1/messages?key={KEY}")
    assert (status, len(upstream.asked), spooled("turns"), unknown()) == (502, 1, [], [])
    assert "mock" in caplog.text
    assert KEY not in caplog.text + body.decode()


@pytest.mark.parametrize("midway", [False, True])
def test_a_client_that_hangs_up_closes_the_upstream_request(upstream, midway):
    upstream.replies.append(stream(EVENTS[0], PAUSE) if midway else [PAUSE])
    with proxy() as url:
        connection = sent(url)
        assert upstream.paused.wait(20)
        if midway:
            connection.getresponse().read(len(EVENTS[0]))
        connection.close()
        assert upstream.hung_up.wait(20)
    partial = [turn["partial"] for turn in spooled("turns")], unknown()
    assert partial == ([True] * midway, [True])


def test_a_chat_stream_without_usage_is_unknown_and_is_not_made_to_give_it(upstream):
    upstream.replies.append(stream(*(event(chat().events[n]) for n in (0, 1, 3))))
    with proxy() as url:
        asked(url, "/mock/v1/chat/completions")
    assert (upstream.asked[0].body, spooled("turns"), unknown()) == (BODY, [], [False])


@pytest.mark.parametrize("body", [b"", b"{broken", b"[1]", b'{"model": 5}', b"\x28\xb5\x2f\xfd"])
def test_a_body_that_cannot_be_read_is_forwarded_and_its_reply_metered(upstream, body):
    upstream.replies.append(whole(messages().body(False)))
    with proxy() as url:
        asked(url, body=body)
    assert (upstream.asked[0].body, len(spooled("turns"))) == (body, 1)


def test_a_body_may_be_64_mb_whether_or_not_it_gives_its_length(upstream):
    upstream.replies.append(whole(b"{}"))
    megabyte = b"x" * (1 << 20)
    with proxy() as url:
        assert asked(url, body=None, content_length=str((64 << 20) + 1))[0] == 413
        assert asked(url, body=iter([*[megabyte] * 64, b"x"]))[0] == 413
        assert asked(url, "/mock/v1/files", iter([megabyte] * 64))[0] == 200
    assert [len(each.body) for each in upstream.asked] == [64 << 20]


def test_nothing_goes_anywhere_but_below_the_configured_url(upstream, monkeypatch):
    with Upstream() as other, proxy() as url:
        monkeypatch.setenv("TOKENOPS_PROVIDER_MOCK_URL", upstream.url)
        monkeypatch.setenv("TOKENOPS_PROVIDER_LOOP_URL", url + "/loop")
        host = other.url.removeprefix("http://")
        kept = [f"//{host}/x", f"/@{host}/x", f"/{other.url}/x", f"/\\{host}", "/%0d%0aHost:x"]
        upstream.replies += [whole(b"{}")] * len(kept)
        assert [asked(url, "/mock" + path)[0] for path in kept] == [200] * len(kept)
        refused = {f"/mock@{host}/x": 418, f"/mock%2F@{host}": 418, f"//{host}/mock": 418}
        refused |= {f"/mock/{dots}/x": 400 for dots in ("..", "%2e%2E", "%252e.", "a/..%2f..")}
        refused |= {"/loop/x": 508, "/api/glance": 418}
        assert {path: asked(url, path)[0] for path in refused} == refused
    assert ([each.target for each in upstream.asked], other.asked) == (kept, [])


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "pages.example"}, 403),
        ({"origin": "https://pages.example"}, 403),
        ({"sec_fetch_site": "cross-site"}, 403),
        ({"upgrade": "websocket"}, 426),
    ],
)
def test_web_pages_and_websockets_are_refused(upstream, headers, status):
    with proxy() as url:
        assert asked(url, **headers)[0] == status
    assert upstream.asked == []


def test_a_preset_forwards_nothing_until_it_is_set(upstream, monkeypatch):
    monkeypatch.setattr("tokenops.server.proxy.relay.PRESETS", {"preset": upstream.url})
    upstream.replies.append(whole(b"{}"))
    with proxy() as url:
        status, _, body = asked(url, "/preset/v1/models")
        assert (status, b"tokenops provider set preset" in body, upstream.asked) == (404, True, [])
        edit_config({"providers.preset": upstream.url}, actor="cli")
        assert asked(url, "/preset/v1/models")[0] == 200


def test_a_spool_that_cannot_be_written_fails_no_request_and_loses_no_turn(upstream, caplog):
    paths.data_dir().mkdir()
    (obstacle := paths.data_dir() / "spool").touch()
    upstream.replies.append(whole(messages().body(False)))
    with proxy() as url:
        assert asked(url)[0] == 200
        until(lambda: "holds its rows" in caplog.text)
        obstacle.unlink()
    assert len(spooled("turns")) == 1


def test_a_plan_window_is_recorded_when_it_moves_even_on_a_refusal(upstream):
    name = "anthropic_ratelimit_unified_5h_utilization"
    upstream.replies += [whole(b"{}", 429, **{name: share}) for share in (0.9, 0.9, 1.0)]
    with proxy() as url:
        for _ in range(3):
            asked(url)
    assert [row["used_percent"] for row in spooled("readings")] == [90, 100]


def with_rule(mode, asked_for="claude-opus-5-5"):
    rule = {"provider": "mock", "from_model": asked_for, "to_model": "small", "quality": 0.9}
    rule["fallbacks"] = ["spare"]
    edit_config({"mode": mode, "optimizer.routing_rules": [rule]}, actor="cli")


def test_a_rule_changes_the_model_alone_and_falls_back(upstream):
    with_rule("active")
    upstream.replies += [whole(b"{}", 529), whole(messages().body(False))]
    with proxy() as url:
        assert asked(url)[0] == 200
    rest = b'","n":1.50,"messages":[{"model": "claude-opus-5-5"}]}'
    expected = [b'{"model":"' + model + rest for model in (b"small", b"spare")]
    assert [each.body for each in upstream.asked] == expected


def test_a_rule_changes_geminis_path(upstream):
    with_rule("active", "gemini-2.5-pro")
    upstream.replies.append(whole(gemini().body(False)))
    with proxy() as url:
        asked(url, "/mock" + gemini().path, b'{"contents": []}')
    [got] = upstream.asked
    assert got.target == "/base/v1beta/models/small:generateContent"
    assert got.body == b'{"contents": []}'


def test_a_request_that_no_rule_changed_is_sent_once(upstream):
    with_rule("passive")
    upstream.replies.append(whole(b"{}", 529))
    with proxy() as url:
        assert asked(url)[0] == 529
    assert [each.body for each in upstream.asked] == [BODY]


def test_a_forbidden_model_is_refused(upstream):
    edit_config({"mode": "active", "model_policy.deny": ["*"]}, actor="cli")
    with proxy() as url:
        status, _, body = asked(url)
    assert (status, b"forbids claude-opus-5-5" in body, upstream.asked) == (403, True, [])


PACKERS = {"gzip": gzip.compress, "br": brotli.compress, "zstd": zstandard.compress}


@pytest.mark.parametrize("encoding", PACKERS)
def test_a_compressed_body_is_routed_and_policed_and_otherwise_left_alone(upstream, encoding):
    packed = {"body": PACKERS[encoding](BODY), "content_encoding": encoding}
    upstream.replies += [whole(b"{}")] * 2
    with proxy() as url:
        asked(url, **packed)
        with_rule("active")
        asked(url, **packed)
        edit_config({"model_policy.deny": ["*"]}, actor="cli")
        assert asked(url, **packed)[0] == 403
    kept, routed = ((each.headers["content-encoding"], each.body) for each in upstream.asked)
    assert kept == (encoding, packed["body"])
    assert (routed[0], json.loads(routed[1])) == (None, json.loads(BODY) | {"model": "small"})


def test_a_damaged_compressed_body_is_forwarded_and_one_that_unpacks_too_large_is_not(upstream):
    upstream.replies.append(whole(b"{}"))
    large = zstandard.compress(bytes((64 << 20) + 1))
    with proxy() as url:
        statuses = [asked(url, body=body, content_encoding="zstd")[0] for body in (b"?" * 9, large)]
    assert (statuses, [each.body for each in upstream.asked]) == ([200, 413], [b"?" * 9])


def test_a_route_that_waits_for_a_lock_holds_up_no_other_request(upstream, monkeypatch):
    with_rule("active")
    watch = {"name": "all", "action": "model_route", "require": "ask", "stage": "enforce"}
    edit_config({"boundaries": [watch]}, actor="cli")
    waiting, freed, waits = threading.Event(), threading.Event(), []

    def count(*_):
        waiting.set()
        waits.append(freed.wait(20))

    monkeypatch.setattr(answers, "count", count)
    upstream.replies += [whole(b"{}")] * 2
    with proxy() as url:
        held = sent(url)
        assert waiting.wait(20)
        assert asked(url, body=b'{"model": "another"}')[0] == 200
        freed.set()
        assert held.getresponse().status == 200
        held.close()
    assert waits == [True]
