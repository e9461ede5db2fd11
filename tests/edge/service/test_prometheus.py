"""The axes' condition as metrics, and the files in prometheus/ with the real programs."""

import email
import email.policy
import json
import socketserver
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

import pytest

from edge.service.condition_metrics import ConditionMetrics
from edge.text import moment
from tests.edge import made
from tests.edge.broker import free_port, wait_for
from tests.edge.service.rig import Machine, moves

NOW = 1_800_000_000


@pytest.fixture
def shipped(pytestconfig):
    return pytestconfig.rootpath / "prometheus"


def test_gauges_follow_the_state_the_last_stroke_and_a_shock():
    state = {"state": "abnormal", "severity": "moderate", "last_judged": moment(NOW - 90)}
    condition = ConditionMetrics(lambda: [made.state(**state)], lambda: moment(NOW))

    def gauges():
        samples = (sample for metric in condition.collect() for sample in metric.samples)
        return {
            (s.name.removeprefix("feedmon_axis_"), *list(s.labels.values())[1:]): s.value
            for s in samples
        }

    assert not {("growth_db",), ("evidence_db", "nut"), ("shock_peak_g",)} & gauges().keys()
    state |= {"component": "nut", "growth_db": 7.5, "notices": [{"code": "backlash", "text": ""}]}
    for verdict, level_db in (("abnormal", 14), ("unknown", 40)):
        condition.observe(made.stroke(verdict=verdict, evidence=made.evidence(nut_db=level_db)))
    state["shock"] = {"time": moment(NOW - 5), "peak_g": 43, "position_mm": None}
    expected = {("code",): 2, ("severity",): 2, ("growth_db",): 7.5, ("evidence_db", "nut"): 14}
    expected |= {("component", "nut"): 1, ("component", "screw"): 0, ("notice", "backlash"): 1}
    expected |= {("last_judged_age_seconds",): 90, ("shock_age_seconds",): 5, ("finding", "nut"): 1}
    assert expected.items() <= gauges().items()
    assert ("evidence_db", "guide") not in gauges()

    condition.observe(made.event(kind="ack", before="abnormal", after="repaired"))
    assert ("evidence_db", "nut") not in gauges()


def test_promtool_passes_the_rules(program, shipped):
    command = [program("promtool"), "test", "rules", "rules_test.yml"]
    run = subprocess.run(command, cwd=shipped, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


class Mailbox(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                mail = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.mails.append(email.message_from_bytes(mail, policy=email.policy.SMTP))
            self.wfile.write(b"221 bye\r\n" if line.startswith(b"QUIT") else b"250 ok\r\n")


@contextmanager
def running(folder, *command):
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


def test_an_alarm_goes_through_prometheus_and_alertmanager_to_a_mailbox(
    tmp_path, broker, program, shipped
):
    daemon, prometheus, alerts = (f"127.0.0.1:{free_port()}" for _ in range(3))
    machine = Machine(tmp_path, broker.url, more=f"[metrics]\nport = {daemon.split(':')[1]}")

    def query(expression):
        try:
            url = f"http://{prometheus}/api/v1/query?query={expression}"
            with build_opener(ProxyHandler({})).open(url) as answer:
                return [float(each["value"][1]) for each in json.load(answer)["data"]["result"]]
        except URLError:
            return []

    with ExitStack() as parts:
        smtp = parts.enter_context(socketserver.TCPServer(("127.0.0.1", 0), Mailbox))
        smtp.mails = []
        threading.Thread(target=smtp.serve_forever).start()
        parts.callback(smtp.shutdown)
        ours = {"vmc-07.plant.example:9464": daemon, "localhost:9093": alerts, ": 30s": ": 1s"}
        ours |= {"mail.plant.example:587": f"127.0.0.1:{smtp.server_address[1]}"}
        ours |= {"require_tls: true": "require_tls: false"}
        for name in ("prometheus.yml", "alertmanager.yml", "rules.yml"):
            text = (shipped / name).read_text()
            for example, own in ours.items():
                text = text.replace(example, own)
            (tmp_path / name).write_text(text)
        for name, address, *options in (
            ("prometheus-alertmanager", alerts, "--storage.path=am", "--cluster.listen-address="),
            ("prometheus", prometheus, "--storage.tsdb.path=db", "--rules.alert.resend-delay=1s"),
        ):
            options += [
                f"--config.file={name.split('-')[-1]}.yml",
                f"--web.listen-address={address}",
            ]
            parts.enter_context(running(tmp_path, program(name), *options))

        parts.enter_context(machine.running()).play(moves(6, "outer_race"))
        (mail, *_) = wait_for(lambda: smtp.mails, timeout=120)
        assert wait_for(lambda: query("feedmon_axis_code")) == [4]
        assert query("feedmon_axis_growth_db")[0] > 0
        assert query("feedmon_axis_severity")[0] >= 1
        assert 0 <= query("feedmon_axis_last_judged_age_seconds")[0] < 300
    assert mail["Subject"].startswith("feedmon: vmc-07 axis x: ")
    assert mail["To"] == "maintenance@plant.example"
