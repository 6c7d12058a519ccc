"""A request's body, read in no more memory than its limit."""

import io

from starlette.requests import Request


async def whole_body(request: Request, most: int) -> bytes | None:
    """None as soon as it is known to be too large. Raises ClientDisconnect if it is cut short."""
    if int(request.headers.get("content-length", 0)) > most:
        return None
    body = io.BytesIO()  # it gives its bytes up without a copy
    async for chunk in request.stream():
        if body.tell() + len(chunk) > most:
            return None
        body.write(chunk)
    return body.getvalue()
