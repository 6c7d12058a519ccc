"""Reads any source by its definition."""

import json
import re
from dataclasses import replace
from datetime import datetime
from importlib import import_module
from typing import Any

import httpx
from msgspec import structs

from . import sessions
from .definition import Source
from .exchange import Answer, Call
from .expressions import Values, each_of, evaluate, is_true
from .figures import figures_of, words
from .gateways import root_of
from .outcome import Credential, Failure, Outcome, secret_pieces

MOST_ITEMS = 50  # calls that one answer may ask for
BOT_CHECK = re.compile(r"<title>\s*(just a moment|attention required|vercel security)", re.I)
# What a reply of the wrong shape can raise. One source must not end the poll of the others.
MISREAD = (ValueError, LookupError, TypeError, AttributeError, RecursionError, httpx.InvalidURL)
# A second region may know what the first refuses. When both fail, this is the order of interest.
TELLING = ("rate_limited", "challenge", "unavailable", "empty", "signed_out")


async def read(
    source: Source, credential: Credential, client: httpx.AsyncClient, since: datetime | None = None
) -> Outcome:
    """Whatever the vendor does, the result is a named state. `since` is for a backfill."""
    try:
        values = _given(source, credential) | {"since": since and since.timestamp()}
        values["root"] = await root_of(source, credential, client)
    except Failure as failure:
        return Outcome(failure.state, detail=_without_secrets(failure.detail, credential.secret))
    except (httpx.InvalidURL, ValueError):
        return Outcome("unrecognised", detail="the gateway's address is not a URL")
    outcomes: list[Outcome] = []
    for region in source.regions or [{}]:
        if "after" in region and outcomes[-1].state != region["after"]:
            break
        outcome = await _read_region(source, credential, client, values | {"region": region})
        if outcome.state == "ok":
            return outcome
        outcomes.append(outcome)
    told = next((o for state in TELLING for o in outcomes if o.state == state), outcomes[0])
    return replace(told, detail=_without_secrets(told.detail, credential.secret))


def _given(source: Source, credential: Credential) -> Values:
    secret, parts = credential.secret.strip(), {}
    if source.key and source.key.pattern:
        if not (found := re.fullmatch(source.key.pattern, secret)):
            raise Failure("refused", "the credential is not of the kind needed, so was not sent")
        parts = found.groupdict()
    expires = source.key and source.key.expires
    if expires and is_true(f"time({expires}) < after(`60`)", {"secret": secret}):
        raise Failure("refused", "the token has expired, so was not sent")
    cookies = sessions.cookies_in(source.session, secret) if source.session else {}
    header = sessions.header(cookies)
    if not all(text.isascii() and text.isprintable() for text in (secret, header)):
        raise Failure("refused", "the credential holds a character that none can")
    return {
        "secret": secret,
        "parts": parts,
        "cookies": cookies,
        "cookie": header,
        "scope": credential.scope or None,
        "origin": credential.origin,
    }


async def _read_region(
    source: Source, credential: Credential, client: httpx.AsyncClient, values: Values
) -> Outcome:
    replies: dict[str, Any] = {}
    passed_over: Failure | None = None
    try:
        for request in source.requests:
            try:
                call = Call(source, request, credential, client, values | replies)
                replies[request.name] = await _answers(call)
            except Failure as failure:
                fatal = request.optional == "unless refused" and failure.state == "refused"
                if fatal or not request.optional:
                    raise
                passed_over = passed_over or failure
        values = values | replies
        for name, expression in source.let.items():
            values[name] = evaluate(expression, values)
        figures = figures_of(source, values)
        plan, blocked = evaluate(source.plan, values), evaluate(source.blocked, values) is True
        if not figures and not is_true(source.empty, values):
            raise passed_over or Failure("unreadable", "the reply holds none of the known figures")
    except Failure as failure:
        return Outcome(failure.state, [], failure.detail, failure.retry_after, replies)
    except MISREAD as error:  # its text may quote the reply
        detail = f"the reply could not be used: {type(error).__name__}"
        return Outcome("unreadable", [], detail, None, replies)
    detail = _without_secrets(passed_over.detail, credential.secret) if passed_over else ""
    wait = passed_over.retry_after if passed_over else None
    state = "ok" if figures else "empty"
    return Outcome(state, figures, detail, wait, replies, words(plan) or None, blocked)


async def _answers(call: Call) -> Any:
    request = call.request
    items = each_of(request.each, request.when, call.values)
    if len(items) > MOST_ITEMS:
        raise Failure("too_large", f"{request.name} would take over {MOST_ITEMS} calls")
    answers = [await _pages(replace(call, values=values)) for values in items]
    return answers if request.each else next(iter(answers), None)


async def _pages(call: Call) -> Any:
    request, pages = call.request, [await _first_to_answer(call)]
    if not (paging := request.pages):
        return pages[0]
    body = request.json | paging.json if paging.json else request.json
    following = structs.replace(request, query=request.query | paging.query, json=body)
    while is_true(paging.more, values := call.values | {"reply": pages[-1]}):
        if len(pages) >= paging.most:
            raise Failure("too_large", f"{request.name} has over {paging.most} pages")
        pages.append(await _first_to_answer(replace(call, request=following, values=values)))
        if pages[-1] in pages[:-1]:
            raise Failure("unreadable", f"{request.name} gave one page twice")
    return pages


async def _first_to_answer(call: Call) -> Any:
    given = call.request.url
    *earlier, last = [given] if isinstance(given, str) else given or [""]
    for url in earlier:
        try:
            return await _ask(replace(call, url=url))
        except Failure as failure:
            if failure.state not in ("unavailable", "unreadable"):
                raise
    return await _ask(replace(call, url=last))


async def _ask(call: Call) -> Any:
    request = call.request
    if step := request.step or ("program.run" if request.run else ""):
        module, _, name = step.partition(".")
        answer = await getattr(import_module(f".steps.{module}", __package__), name)(call)
    else:
        answer = await call.send(call.build())
    return judged(call, answer)


def judged(call: Call, answer: Answer) -> Any:
    """What a good answer says. Any other is a Failure."""
    source, request, status, text = call.source, call.request, answer.status, answer.text
    said = f"{answer.where} failed" if request.run else f"{answer.where} answered {status}"
    reply = text if request.text else _decoded(text)
    seen = call.values | {"reply": reply, "text": text, "status": status, "headers": answer.headers}
    page = text.lstrip().startswith("<") and not request.text
    if BOT_CHECK.search(text, 0, 4096) or answer.headers.get("cf-mitigated") == "challenge":
        raise Failure("challenge", f"{said} with a bot check", answer.retry_after)
    if is_true(request.signed_out, seen):
        raise Failure("signed_out", f"{answer.where} asks for a browser's sign-in, not a key")
    denied = status in (401, 403) and status not in request.accept
    if denied or is_true(request.refused or source.refused, seen):
        raise Failure("refused", f"{answer.where} refused the credential")
    if status == 429:
        raise Failure("rate_limited", said, answer.retry_after)
    if 300 <= status < 400:  # a site sends whoever is signed out to its sign-in page
        raise Failure("refused" if source.session else "redirected", f"{said}, a redirect")
    if status not in (200, *request.accept):
        raise Failure("unavailable", said, answer.retry_after)
    if page:
        raise Failure("challenge", f"{said} with a web page")
    if reply in (None, "") and not request.keep:
        raise Failure("unreadable", f"{answer.where} sent {'no JSON' if text else 'nothing'}")
    if is_true(request.failed or source.failed, seen):
        raise Failure("unreadable", f"{answer.where} sent an error, or a reply of another shape")
    return evaluate(request.keep, seen) if request.keep else reply


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None


def _without_secrets(detail: str, secret: str) -> str:
    """A path may hold what a reply said, and a reply may repeat the key."""
    for piece in secret_pieces(secret):
        detail = detail.replace(piece, "…")
    return "".join(filter(str.isprintable, detail[:300]))
