"""What a web console has in place of an API."""

import json
import re
from dataclasses import replace
from urllib.parse import urljoin

from msgspec import structs

from ..engine import judged
from ..exchange import Answer, Call
from ..expressions import evaluate, is_true
from ..functions import parse
from ..outcome import Failure

TRIES = 3
MOST_SCRIPTS = 60
ROW = re.compile(rb"[0-9a-f]*:(?:T([0-9a-f]+),|(.*)\n?)")
PUSHED = re.compile(r'self\.__next_f\.push\(\[1,\s*("(?:[^"\\]|\\.)*")\]\)')
action_ids: dict[str, str] = {}  # by source; an id lasts until the site is next deployed


async def repeated(call: Call) -> Answer:
    """Asks again while the answer is good, but `until` does not hold of it."""
    answer = await call.send(call.build())
    for _ in range(TRIES - 1):
        if is_true(call.request.args["until"], {"reply": judged(call, answer)}):
            break
        answer = await call.send(call.build())
    return answer


async def followed(call: Call) -> Answer:
    """Follows redirects within the site. The last path is the header `content-location`."""
    request = call.build()
    answer = await call.send(request)
    for _ in range(TRIES):
        target = request.url.join(answer.headers.get("location", ""))
        same_site = (target.scheme, target.netloc) == (request.url.scheme, request.url.netloc)
        if answer.status // 100 != 3 or not same_site:
            break
        request.url = target
        answer = await call.send(request)
    return replace(answer, headers=answer.headers | {"content-location": request.url.path})


async def embedded_rows(call: Call) -> Answer:
    """The data that a Next.js page carries in its scripts."""
    answer = await call.send(call.build())
    return _rows(answer, "".join(map(json.loads, PUSHED.findall(answer.text))).encode())


async def server_action(call: Call) -> Answer:
    """Calls the Next.js action named `action`. A stale id is looked for again, once."""
    tag = call.source.tag
    answer = await _post(call, action_ids.get(tag) or await _action_id(call))
    if is_true(call.request.args["stale"], {"status": answer.status, "headers": answer.headers}):
        del action_ids[tag]
        answer = await _post(call, await _action_id(call))
    return _rows(answer, answer.body)


async def _post(call: Call, action_id: str) -> Answer:
    request = call.build()
    request.headers["Next-Action"] = action_ids[call.source.tag] = action_id
    return await call.send(request)


async def _action_id(call: Call) -> str:
    """`scripts` are expressions over `text`: of the page, then of the scripts found so far."""
    args = call.request.args
    page = replace(call, request=structs.replace(call.request, body=None, headers={}, text=True))
    text, asked = judged(page, await page.send(page.build())), set[str]()
    for expression in args["scripts"]:
        urls = [urljoin(call.url, path) for path in evaluate(expression, {"text": text}) or ()]
        ours = [url for url in dict.fromkeys(urls) if url.startswith(urljoin(call.url, "/"))]
        for url in [url for url in ours if url not in asked][:MOST_SCRIPTS]:
            asked.add(url)
            script = (await page.get(url)).text
            if found := re.search(rf'"([0-9a-f]{{40,}})"[^"]{{0,200}}"{args["action"]}"', script):
                return found[1]
            text += script
    raise Failure("unreadable", f"no script of {call.source.label} names {args['action']}")


def _rows(answer: Answer, data: bytes) -> Answer:
    """The JSON of each `<id>:<JSON>`. A counted row is prose, which may hold anything."""
    rows, at = [], 0
    while row := ROW.match(data, at):
        at = row.end() + int(row[1] or b"0", 16)
        rows.append(parse((row[2] or b"").decode(errors="replace")))
    return replace(answer, body=json.dumps(rows).encode()) if rows else answer
