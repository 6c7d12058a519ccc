"""`otel`, the push over OTLP, and /metrics."""

import asyncio
import json
import re
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module

import httpx
import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest

from loopback import dripping, reply, reserved_port
from serving import running_daemon, until
from support import CAPTURES, DAY, HOUR, NOW, ROOT, TOKENS, install, run_of, tokenops_json
from tokenops.pipelines.demo.home import demo_home
from tokenops.reports.answer import answer
from tokenops.reports.registry import report_named
from tokenops.server.otel import push
from tokenops.settings import daemon, spool
from tokenops.settings.edits import edit_config
from tokenops.settings.errors import TokenOpsError, UsageError
from tokenops.settings.gauges import GAUGES
from tokenops.settings.sections.daemon import Address
from tokenops.sinks import otlp

PROMETHEUS = ROOT / ".cache/prometheus/bin/prometheus"
ROTEL = ROOT / ".cache/rotel/rotel/rotel-agent"
UNITS = {"%": "_percent", "s": "_seconds", "USD": "_USD"}


@contextmanager
def receiver(*answers, **otel):
    """Points the config at a loopback server, and yields its requests. The last answer repeats."""
    taken, answers = [], answers or [reply()]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            said = answers[min(len(taken), len(answers) - 1)]
            taken.append((self.path, self.headers, body))
            with suppress(OSError):
                for piece in [said] if isinstance(said, bytes) else said:
                    self.wfile.write(piece)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        section = {"enabled": True, "endpoint": f"http://127.0.0.1:{server.server_port}/", **otel}
        edit_config({"otel": section}, actor="cli")
        try:
            yield taken
        finally:
            server.shutdown()


class InProcess:
    """Answers with no worker."""

    async def read(self, target, *args):
        module, _, name = target.rpartition(".")
        return getattr(import_module(f"tokenops.{module}"), name)(*args)


def pushed():
    asyncio.run(push(InProcess()))


def texts(attributes):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in attributes}


def logged(taken):
    return [
        {"event": record.event_name, **texts(record.attributes)}
        for _, _, body in taken
        for resource in ExportLogsServiceRequest.FromString(body).resource_logs
        for record in resource.scope_logs[0].log_records
    ]


def listens(address):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", Address(address).port)) == 0


def report(command, **options):
    found = report_named(command)
    return answer(found, found.options(**options), demo=True)


def test_the_gauges_are_the_other_reports_figures():
    with demo_home(git=True):
        edit_config({"plan_limits.gemini.spend_limit_usd": 10}, actor="cli")
        edit_config({"plans.gemini": "pay-as-you-go"}, actor="cli")
        points, glance, dx = report("otel").metrics, report("glance"), report("dx")
        month, commits = report("spend", by="provider", since="30d"), report("spend", by="commit")
    found = {(p.name.removeprefix("tokenops."), *p.attributes.values()): p.value for p in points}
    assert len(found) == len(points)
    assert {each.name for each in points} == set(GAUGES)
    for card in glance.plans:
        assert found.get(("plan.spend.utilization", card.provider, card.plan)) == card.spend_pct
        for window in card.windows:
            key = ("plan.window.utilization", card.provider, card.plan, window.name)
            assert found.get(key) == window.used_percent
    for row in month.rows:
        assert found["usage.tokens", row.key, "30d"] == row.tokens
        assert found["usage.api_equivalent", row.key, "30d"] == pytest.approx(
            row.api_equivalent_usd
        )
        assert found["usage.cost", row.key, "30d"] == pytest.approx(row.billed_usd)
    assert found["sessions.dx", "first-try"] == dx.metrics.first_try_rate_pct
    assert found["sessions.grade", "overall"] == {"A": 4, "B": 3, "C": 2}[dx.grades["overall"]]
    assert sum(v for key, v in found.items() if key[0] == "coach.findings") == len(glance.findings)
    assert found["commits.cost", "median"] == pytest.approx(commits.summary.median_usd)
    assert found["commits.count",] == commits.summary.commits


def test_an_idle_day_is_zero_and_an_unpriced_one_is_unknown():
    turn = {"provider": "anthropic", "input_tokens": 1_000_000}
    turns = [
        turn | {"model": "claude-haiku-4-5", "time": NOW - 2 * DAY},
        turn | {"model": "mystery", "time": NOW - HOUR},
        turn | {"model": "mystery", "time": NOW - 2 * DAY, "provider": "other"},
        turn | {"model": "claude-haiku-4-5", "time": NOW - 31 * DAY},
    ]
    assert run_of(35, turns=turns)["recent_usage"].collect().rows() == [
        ("anthropic", "24h", 1_000_000, None, None, 100),
        ("anthropic", "30d", 2_000_000, 1.0, None, 50),
        ("other", "24h", 0, 0, 0, None),
        ("other", "30d", 1_000_000, None, None, 100),
    ]


@pytest.mark.skipif(not PROMETHEUS.exists(), reason="Run .ci/install-prometheus.")
def test_the_daemon_pushes_and_prometheus_scrapes_what_otel_prints(home, tmp_path):
    truth = install(CAPTURES / "codex-0.177.4", home)
    with receiver(headers={"Authorization": "Basic abc"}) as taken, running_daemon() as served:
        printed = tokenops_json("otel")["metrics"]
        path, headers, body = until(lambda: taken)[0]
        assert httpx.get(f"{served.url}/metrics").status_code == 401
        job = {"job_name": "t", "authorization": {"credentials": served.token}}
        job["static_configs"] = [{"targets": [served.url.removeprefix("http://")]}]
        job["scrape_interval"] = "2s"
        (tmp_path / "p.yml").write_text(json.dumps({"scrape_configs": [job]}))
        address = f"127.0.0.1:{reserved_port()}"
        command = [PROMETHEUS, "--config.file=p.yml", f"--web.listen-address={address}"]

        def series():
            with suppress(httpx.HTTPError, ValueError):
                query = {"query": '{__name__=~"tokenops_.+"}'}
                return client.get("/api/v1/query", params=query).json()["data"]["result"]

        with (
            subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as prometheus,
            httpx.Client(base_url=f"http://{address}") as client,
        ):
            try:
                scraped = until(series)
            finally:
                prometheus.terminate()

    def keyed(name, attributes):
        return name, *sorted((k, v) for k, v in attributes.items() if k not in ("job", "instance"))

    expected = {keyed(each["name"], each["attributes"]): each["value"] for each in printed}
    month = keyed("tokenops.usage.tokens", {"provider": "openai", "period": "30d"})
    assert expected[month] == sum(truth["total"][name] for name in TOKENS)
    (resource,) = ExportMetricsServiceRequest.FromString(body).resource_metrics
    assert (path, headers["authorization"]) == ("/v1/metrics", "Basic abc")
    assert texts(resource.resource.attributes)["service.name"] == "tokenops"
    assert {
        keyed(metric.name, texts(point.attributes)): point.as_double
        for metric in resource.scope_metrics[0].metrics
        for point in metric.gauge.data_points
    } == pytest.approx(expected)
    names = {n.replace(".", "_") + UNITS.get(gauge.unit, ""): n for n, gauge in GAUGES.items()}
    assert {
        keyed(names[each["metric"].pop("__name__")], each["metric"]): float(each["value"][1])
        for each in scraped
    } == pytest.approx(expected)


@pytest.mark.skipif(not ROTEL.exists(), reason="Run .ci/install-rotel.")
def test_a_collector_receives_what_otel_prints(home, tmp_path, monkeypatch):
    truth = install(CAPTURES / "codex-0.177.4", home)
    monkeypatch.setenv("TOKENOPS_NOW", "2027-01-02T12:30:00Z")
    address, log = f"127.0.0.1:{reserved_port()}", tmp_path / "collector.log"
    edit_config({"otel": {"endpoint": f"http://{address}", "events": True}}, actor="cli")
    command = [ROTEL, "start", "--exporter=blackhole", f"--otlp-http-endpoint={address}"]
    command += ["--otlp-grpc-endpoint=127.0.0.1:0", "--debug-log=metrics"]
    command += ["--debug-log=logs", "--debug-log-verbosity=detailed"]
    with log.open("w") as stream, subprocess.Popen(command, stdout=stream) as collector:
        try:
            until(lambda: listens(address))
            pushed()
            until(
                lambda: all(f"Resource{kind} #" in log.read_text() for kind in ("Metrics", "Log"))
            )
        finally:
            collector.terminate()

    said = log.read_text()
    received = {
        (name, *sorted(re.findall(r"-> (\S+): Str\((.*)\)", attributes))): float(value)
        for name, points in re.findall(r"(?s)-> Name: (\S+)(.*?)(?=Metric #|\Z)", said)
        for attributes, value in re.findall(r"(?s)DataPoints #(.*?)\nValue: (\S+)", points)
    }
    printed = answer(report := report_named("otel"), report.options()).metrics
    assert len(printed) > 10
    assert received == pytest.approx(
        {(each.name, *sorted(each.attributes.items())): each.value for each in printed}
    )
    logged = re.findall(r"-> output_tokens: Int\((\d+)\)", said)
    assert sum(map(int, logged)) == truth["total"]["output_tokens"]


def test_a_hanging_receiver_gets_one_request_and_holds_nothing_up():
    released = threading.Event()

    def hanging():
        released.wait()
        yield b""

    with receiver(hanging(), interval="1s") as taken:
        try:
            with running_daemon() as served:
                until(lambda: taken)
                token = {"authorization": f"Bearer {served.token}"}
                assert httpx.get(f"{served.url}/metrics", headers=token).status_code == 200
                assert not released.wait(2.2)  # two more pushes would be due
                assert len(taken) == 1
            assert daemon.running() is None
        finally:
            released.set()


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        pytest.param(reply(status="401 No"), "answered 401", id="refusing"),
        pytest.param(reply(status="307 Moved", Location="/b"), "answered 307", id="redirecting"),
        pytest.param(dripping(reply()), "did not answer in", id="talking for ever"),
        pytest.param(b"", "could not be reached", id="hanging up"),
    ],
)
def test_a_failed_push_says_why_after_one_try(monkeypatch, said, cause):
    monkeypatch.setattr(otlp, "SECONDS", 30 if isinstance(said, bytes) else 1)
    spool.record_event("test", "x")
    with (
        receiver(said, metrics=False, events=True) as taken,
        pytest.raises(TokenOpsError, match=cause),
    ):
        pushed()
    assert len(taken) == 1


def test_a_receiver_that_is_down_or_a_bad_header_shows_no_secret():
    with receiver(metrics=False, events=True, headers={"key": "open\nsesame"}):
        with pytest.raises(TokenOpsError) as raised:
            pushed()
        assert "sesame" not in str(raised.value)
    with pytest.raises(TokenOpsError, match=r"could not be reached \(ConnectError\)"):
        pushed()
    with pytest.raises(UsageError, match=r"otel\.headers") as raised:
        edit_config({"otel.endpoint": "https://me:sesame@localhost"}, actor="cli")
    assert "sesame" not in str(raised.value)


def test_each_row_is_logged_once_also_after_a_failure_and_without_details(home, monkeypatch):
    truth = install(CAPTURES / "codex-0.177.4", home)
    monkeypatch.setenv("TOKENOPS_NOW", "2027-01-02T12:30:00Z")
    with receiver(reply(status="503 Later"), reply(), metrics=False, events=True) as taken:
        with pytest.raises(TokenOpsError):
            pushed()
        pushed()
        pushed()
        assert len(taken) == 2
        turns = [each for each in logged(taken[1:]) if each["event"] == "tokenops.turn"]
        assert sum(each["output_tokens"] for each in turns) == truth["total"]["output_tokens"]
        assert not {"session_id", "branch", "target"} & set().union(*logged(taken))

        edit_config({"otel.redact": False}, actor="cli")
        pushed()
        assert [each["target"] for each in logged(taken[2:])] == ["otel.redact"]


def test_an_enforced_boundary_holds_the_push_and_drops_its_events():
    rule = {"name": "quiet", "action": "share", "when": {"destination": "otel"}, "require": "deny"}
    with receiver(metrics=False, events=True) as taken:
        edit_config({"boundaries": [rule | {"stage": "enforce"}]}, actor="cli")
        spool.record_event("held", "x")
        with pytest.raises(TokenOpsError, match="boundary quiet"):
            pushed()
        assert taken == []

        edit_config({"boundaries": [rule]}, actor="cli")  # in shadow
        pushed()
    kinds = {each.get("kind") for each in logged(taken)}
    assert "config_change" in kinds
    assert "held" not in kinds
