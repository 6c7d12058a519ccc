"""A real S3 server on loopback: SeaweedFS, which `.ci/install-seaweedfs` installs."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

from loopback import reserved_port
from support import ROOT

WEED = ROOT / ".cache/seaweedfs/bin/weed"
BUCKET, KEY, SECRET = "lakes", "test-access-key", "test-secret-key"
PORTS = [
    f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
]


def filesystem(environment):
    """The test's own view of the server."""
    from s3fs import S3FileSystem

    endpoint = environment["AWS_ENDPOINT_URL"]
    fresh = {"skip_instance_cache": True, "use_listings_cache": False}
    return S3FileSystem(endpoint_url=endpoint, key=KEY, secret=SECRET, **fresh)


@contextmanager
def s3_server(folder):
    """Yield the environment variables that reach a server with one empty bucket, `BUCKET`."""
    if not WEED.exists():
        pytest.skip("SeaweedFS is missing: run .ci/install-seaweedfs")
    folder.mkdir(parents=True, exist_ok=True)
    keys = [{"accessKey": KEY, "secretKey": SECRET}]
    user = {"name": "test", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "users.json").write_text(json.dumps({"identities": [user]}))
    ports = {name: reserved_port() for name in PORTS}
    options = ports | {
        "dir": ".",
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.raftHashicorp": "true",  # the default takes 15 seconds to elect itself
        "master.electionTimeout": "300ms",
        "master.heartbeatInterval": "100ms",
        "master.volumeSizeLimitMB": 1024,
        "volume.max": 64,
        "volume.minFreeSpace": 0,
        "s3": "true",
        "s3.config": "users.json",
        "s3.port.iceberg": 0,
        "s3.localSocket": "s3.sock",
        "filer.localSocket": "filer.sock",
    }
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    command = [WEED, "server", *(f"-{name}={value}" for name, value in options.items())]
    log = folder / "weed.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(
            command, cwd=folder, env={"HOME": str(folder)}, stdout=output, stderr=output
        ) as server,
    ):
        try:
            deadline = time.monotonic() + 90
            while not _listens(ports["s3.port"]):
                assert server.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            filesystem(environment).mkdir(BUCKET)
            yield environment
        finally:
            server.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
