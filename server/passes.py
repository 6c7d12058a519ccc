"""How a browser gets at the page without the API's token: a link, traded once for a cookie."""

import hmac
import secrets
from collections.abc import Callable

from ..settings import clock

PAGE = "/dashboard"
LINK_SECONDS, COOKIE_SECONDS = 120, 7 * 86_400


class Passes:
    def __init__(self, token: str, now: Callable[[], float] = clock.real_seconds) -> None:
        self._token, self._now = token.encode(), now
        self._links: dict[str, float] = {}  # to when each lapses

    def link(self) -> str:
        now, code = self._now(), secrets.token_urlsafe(24)
        self._links = {each: end for each, end in self._links.items() if end > now}
        self._links[code] = now + LINK_SECONDS
        return f"{PAGE}?link={code}"

    def trade(self, code: str) -> str | None:
        """The cookie's value. It is signed and not stored, so an open page outlives a restart."""
        if self._links.pop(code, 0) <= self._now():
            return None
        return self._signed(str(int(self._now()) + COOKIE_SECONDS))

    def admits(self, cookie: str) -> bool:
        end = cookie.partition(".")[0]
        ours = hmac.compare_digest(cookie.encode(), self._signed(end).encode())
        return ours and int(end) > self._now()

    def _signed(self, end: str) -> str:
        return f"{end}.{hmac.digest(self._token, f'page until {end}'.encode(), 'sha256').hex()}"
