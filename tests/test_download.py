"""The bounded GET, against a real server."""

import gzip
import time
import tracemalloc

import pytest

from loopback import dripping, reply, serving
from tokenops.pipelines.download import download
from tokenops.settings.errors import TokenOpsError

FULL = b"x" * 1000
PACKED = gzip.compress(FULL)
MOVED = reply(status="302 Found", Location="/moved")


@pytest.mark.parametrize(
    "replies",
    [
        pytest.param([reply(FULL)], id="exactly the limit"),
        pytest.param([reply(PACKED, Content_Encoding="gzip")], id="packed"),
        pytest.param([MOVED, reply(FULL)], id="moved"),
    ],
)
def test_a_whole_reply_is_returned(replies):
    with serving(*replies) as (url, _):
        assert download(url, 1000, 5) == FULL


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (reply(FULL + b"x"), "over 1,000 bytes"),
        (reply(gzip.compress(FULL + b"x"), Content_Encoding="gzip"), "over 1,000 bytes"),
        (reply(PACKED[:-9], Content_Encoding="gzip"), "cut short"),
        (reply(FULL, Content_Encoding="gzip"), "damaged"),
        (reply(FULL, Content_Encoding="zstd"), "packed as zstd"),
        (reply(b"half", Content_Length=8), "closed"),
        (reply(status="503 Service Unavailable"), "503 Service Unavailable"),
        (MOVED, "redirects"),
        (b"", "disconnected"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_names_its_cause_and_no_secret(answer, cause):
    with serving(answer) as (url, _), pytest.raises(TokenOpsError, match=cause) as failure:
        download(url.replace("//", "//me:secret@") + "?key=secret", 1000, 5)
    assert url in str(failure.value)
    assert "secret" not in str(failure.value)


@pytest.mark.parametrize("at_once", [0, 100], ids=["headers", "body"])
def test_the_deadline_covers_a_reply_that_drips(at_once):
    with serving(dripping(reply(FULL), at_once)) as (url, _):
        started = time.monotonic()
        with pytest.raises(TokenOpsError, match=r"no whole reply in 0\.2 s"):
            download(url, 1000, 0.2)
    assert time.monotonic() - started < 2.5


def test_a_small_reply_that_unpacks_hugely_is_never_held():
    huge = reply(gzip.compress(bytes(30 << 20)), Content_Encoding="gzip")
    with serving(reply(), huge) as (url, _):
        download(url, 1, 5)  # loads httpx
        tracemalloc.start()
        with pytest.raises(TokenOpsError, match="over 100,000 bytes"):
            download(url, 100_000, 5)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 5 << 20


@pytest.mark.parametrize("url", ["", "rates.xml", "http://127.0.0.1:port/"])
def test_text_that_is_no_address_is_an_error_like_any_other(url):
    with pytest.raises(TokenOpsError, match="Could not download"):
        download(url, 1000, 5)
