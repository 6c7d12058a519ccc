"""The vendors' own clients, the real daemon, the lake and the commands."""

import os
import signal
import socket

import httpx
import pytest

from proxy.vendors import (
    KEY,
    PAUSE,
    PROMPT,
    SAID,
    chat,
    counts,
    event,
    gemini,
    messages,
    proxy,
    responses,
    stream,
    whole,
)
from serving import running_daemon, until
from support import tokenops, tokenops_json
from tokenops.settings import daemon
from tokenops.settings.config import load_config
from tokenops.settings.edits import edit_config
from tokenops.settings.sections.providers import Upstream
from tokenops.sinks.html.render import section

ASKED = {"model": "m", "messages": [{"role": "user", "content": PROMPT}]}


def said_by_each_client(url):
    """Whole and then streamed, for Messages, Chat Completions, Responses and Gemini."""
    import anthropic  # these take four seconds to load, which only one test worker need spend
    import openai
    from google import genai

    with anthropic.Anthropic(api_key=KEY, base_url=url, max_retries=0) as client:
        yield client.messages.create(**ASKED, max_tokens=9).content[0].text
        with client.messages.stream(**ASKED, max_tokens=9) as events:
            yield events.get_final_text()
    with openai.OpenAI(api_key=KEY, base_url=url + "/v1", max_retries=0) as client:
        yield client.chat.completions.create(**ASKED).choices[0].message.content
        usage = {"include_usage": True}
        chunks = client.chat.completions.create(**ASKED, stream=True, stream_options=usage)
        yield "".join(each.delta.content or "" for chunk in chunks for each in chunk.choices)
        yield client.responses.create(model="m", input=PROMPT).output_text
        *_, last = client.responses.create(model="m", input=PROMPT, stream=True)
        yield last.response.output_text
    with genai.Client(api_key=KEY, http_options={"base_url": url}) as client:
        yield client.models.generate_content(model="m", contents=PROMPT).text
        chunks = client.models.generate_content_stream(model="m", contents=PROMPT)
        yield "".join(chunk.text or "" for chunk in chunks)


def test_the_lake_equals_what_official_clients_were_served(upstream, home):
    served = {}
    for vendor in (messages, chat, responses, gemini):
        for streamed in (False, True):
            sample = vendor(id := f"{vendor.__name__}-{streamed}")
            body, served[id] = sample.body(streamed), (sample.model, sample.counts)
            limits = {"x_ratelimit_limit_tokens": 10, "x_ratelimit_remaining_tokens": 9}
            upstream.replies.append(stream(body) if streamed else whole(body, **limits))
    upstream.replies.append(stream(event(chat().events[1])))
    with running_daemon(TOKENOPS_LOG_LEVEL="debug") as (url, _):
        assert list(said_by_each_client(url + "/mock")) == [SAID] * 8
        httpx.post(f"{url}/mock/v1/chat/completions?key={KEY}", json=ASKED)
    turns = tokenops_json("sql", "SELECT * FROM turns WHERE source = 'proxy' AND NOT partial")
    assert {turn["response_id"]: (turn["model"], counts(turn)) for turn in turns} == served
    assert tokenops_json("sql", "SELECT used_percent FROM readings") == [{"used_percent": 10}]
    listed = {"provider": "mock", "turns": 8, "unknown_usage": 1}
    assert tokenops_json("provider", "list")["providers"] == [
        listed | {"upstream": upstream.url + "/base"}
    ]
    assert all(KEY in str(each.headers) + each.target for each in upstream.asked)
    kept = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert [text for text in (KEY, PROMPT, "mostly") if text.encode() in kept] == []


def test_spend_and_glance_say_what_their_totals_lack(upstream):
    edit_config({"providers.openai": upstream.url}, actor="cli")
    silent = stream(*(event(chat().events[n]) for n in (0, 1, 3)))
    upstream.replies += [whole(chat().body(False)), silent, stream(event(responses().events[0]))]
    calls = {"told": chat().path, "silent": chat().path, "cut": responses().path}
    with proxy() as url:
        for session, path in calls.items():
            named = {"x-tokenops-session-id": session}
            httpx.post(f"{url}/openai{path}", json=ASKED, headers=named)
    said = " ".join(tokenops("spend").stdout.split())
    assert "+ all these tokens at list prices" in said
    assert "+ leaves out the unknown usage of 2 proxied responses." in said
    alone = tokenops_json("spend", "--session", "told")
    assert (alone["unknown_usage"], alone["warnings"]) == (0, [])
    glance = tokenops("glance")
    assert "too low: the usage of 2 proxied responses" in glance.stderr
    assert ("OpenAI API" in glance.stdout, "Codex" in glance.stdout) == (True, False)
    page = section("plans", 7)
    assert ("OpenAI API" in page, "Codex" in page) == (True, False)


def refuses(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(url.rpartition(":")[2])))


def test_stopping_lets_a_stream_finish_and_records_one_that_outlasts_the_wait(upstream):
    ends, hangs = ([event(each) for each in messages(id).events] for id in ("ends", "hangs"))
    held_open = iter(lambda: upstream.asked[1].connection.recv(1), b"")
    upstream.replies.append(stream(ends[0], PAUSE, *ends[1:]))
    upstream.replies.append(p for part in (stream(hangs[0], ended=False), held_open) for p in part)
    with running_daemon(TOKENOPS_SHUTDOWN_TIMEOUT="2s") as (url, _):
        post = ("POST", url + "/mock/v1/messages")
        with httpx.stream(*post, json=ASKED) as first, httpx.stream(*post, json=ASKED) as second:
            os.kill(daemon.running().pid, signal.SIGTERM)
            until(lambda: refuses(url))
            upstream.resume.set()
            assert first.read() == b"".join(ends)
            with pytest.raises(httpx.RemoteProtocolError):
                second.read()
        until(lambda: not daemon.running())
    turns = tokenops_json("sql", "SELECT response_id, output_tokens, partial FROM turns ORDER BY 1")
    assert [tuple(turn.values()) for turn in turns] == [("ends", 50, False), ("hangs", 1, True)]


def test_set_fills_in_a_preset_and_unset_removes_it():
    said = tokenops("provider", "set", "Groq").stdout
    assert "http://127.0.0.1:7878/groq\nFor an OpenAI-style client, add /v1" in said
    assert load_config().providers == {"groq": "https://api.groq.com/openai"}
    tokenops("provider", "unset", "groq")
    for wrong in (["mine"], ["api", "https://a.example"], ["mine", f"https://u:{KEY}@a.example"]):
        done = tokenops("provider", "set", *wrong, check=False)
        assert (done.returncode, KEY in done.stderr) == (2, False)
    assert load_config().providers == {}


@pytest.mark.parametrize(
    "url",
    ["a.example", "ftp://a.example", "http://", "http://a?k=1", "http://a#b", "http://a:99999"],
)
def test_an_upstream_is_a_scheme_a_host_and_at_most_a_path(url):
    with pytest.raises(ValueError, match="http or https"):
        Upstream(url)
