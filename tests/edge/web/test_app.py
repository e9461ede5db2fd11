import copy
import csv
import html
import io
import json
import re
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from functools import reduce
from operator import getitem
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.plant import MadeUpPlant
from edge.config.settings import MqttSettings
from edge.errors import ServiceError, UsageError
from edge.subscriber.heard import Heard, Malformed
from edge.subscriber.plant import Now, present
from edge.subscriber.subscription import ConnectionChange, Subscription
from edge.summary import SummaryMessage
from edge.web.app import make_app
from edge.web.cards import Cards
from edge.web.fleet import ORDERS
from edge.web.kept import KeptMessages
from edge.web.plant import ServedPlant
from edge.web.server import serve_page
from tests.edge import made
from tests.edge.broker import free_port


class Served(MadeUpPlant):
    """With no broker in between."""

    def __init__(self, *expected, kept=None):
        self.plant = ServedPlant(expected, kept=kept and KeptMessages(kept))
        self.plant.recall(lambda _: True, present())
        self.plant.take([ConnectionChange(up=True)], None, present())
        app = make_app(self.plant, {"hall.example"})
        app.testing, self.get = True, app.test_client().get

    def send(self, name, message):
        self.hear(f"{name}/{message.leaf}", message.payload().encode())

    def hear(self, topic, payload):
        self.plant.take([Heard.parse("feedmon", f"feedmon/{topic}", payload)], None, present())

    def cards(self):
        return {
            f"{each['machine']}/{each['axis']}": each for each in self.get("/cards").json["cards"]
        }

    def views(self, axis):
        machine, _, axis = axis.partition("/")
        return self.get(f"/axis-views?machine={machine}&axis={axis}&have=").json


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost:80", "127.0.0.1:8377", "[::1]:80", "Hall.example")),
        *((host, 421) for host in ("other.example", "127.0.0.1.other.example", "[bad")),
    ],
)
def test_it_answers_to_addresses_and_its_own_names_only(host, status):
    assert Served().get("/cards", environ_overrides={"HTTP_HOST": host}).status_code == status


def test_nothing_can_be_changed_and_only_the_page_s_scripts_are_served():
    app = make_app(ServedPlant(), ())
    assert {m for rule in app.url_map.iter_rules() for m in rule.methods} == {
        "GET",
        "HEAD",
        "OPTIONS",
    }
    assert app.test_client().get("/scripts/scripts.py").status_code == 404


def test_a_browser_is_sent_only_what_changed_and_starts_afresh_after_a_removal():
    served = Served(("named", ""))
    cards, cursor, answers = Cards(served.plant), "", []
    for second, axis in enumerate(["a/x", "b/x", "b/x", None]):
        served.state(axis) if axis else served.hear("b/x/state", b"")
        answer = cards.after(cursor, Now(present().wall_s, present().steady_s + second))
        cursor = answer["cursor"]
        answers.append((answer["whole"], {c["machine"]: c["tag"] for c in answer["cards"]}))
    first = (True, {"a": "healthy", "named": "silent"})
    assert answers == [first, (False, {"b": "healthy"}), (False, {}), first]


def test_the_list_and_each_axis_s_page_agree():
    served = Served(("never", "heard"))
    served.troubles()
    served.state("blind/x", "unknown", blind=True, reason="the sensor rings; check its mounting")
    served.state("off/x", status="no_position")
    served.state("full/x")
    served.status("full", problems=["storage: cannot write"])
    served.state("dead/x")
    served.state("well/x")
    for machine in ("dead", "vmc-07"):
        served.status(machine, online=False)
    cards = served.cards()
    for axis, card in cards.items():
        verdict = html.unescape(served.views(axis)["verdict"])
        assert f'"verdict {card["tone"]}"' in verdict and f"<h2>{card['headline']}<" in verdict
    assert [axis for axis, card in cards.items() if card["tone"] == "good"] == ["well/x"]
    assert cards["vmc-07/x"]["counts"] == ["severe", "unwatched"]
    assert cards["blind/x"]["lines"] == ["The sensor rings; check its mounting."]
    assert re.fullmatch(
        r"Mend it soon\. Up 8 dB, doubling every 14 days\. Severe betw.*",
        cards["vmc-12/z"]["growth"],
    )


def test_a_restart_forgets_nothing_and_a_deleted_machine_stays_gone(tmp_path):
    first = Served(kept=tmp_path / "plant.db")
    first.troubles()
    first.status("vmc-07", online=False)
    first.hear("vmc-09/x/state", b"")
    first.plant.close()
    second = Served(kept=tmp_path / "plant.db")
    assert second.cards() == first.cards() and "vmc-09/x" not in second.cards()
    before, after = (each.plant.report(("vmc-07", "x"), present()) for each in (first, second))
    assert before.summary.curves.times and vars(after.summary) == vars(before.summary)


def test_a_heartbeat_is_not_written_at_once_but_an_alarm_is(tmp_path):
    def state(**fields):
        message = made.state(**fields)
        return Heard.parse("feedmon", "feedmon/vmc/x/state", message.payload().encode())

    kept, seen = KeptMessages(tmp_path / "plant.db"), []
    for second, heard in enumerate([state(), state(time=made.moment(2e9)), state(state="ball")]):
        kept.keep(heard)
        kept.save(10 * second)
        seen += (each.message for each in KeptMessages(tmp_path / "plant.db").load())
    assert seen == [made.state(), made.state(), made.state(state="ball")]


def test_a_list_that_cannot_be_kept_is_said_and_stops_nothing(tmp_path):
    (tmp_path / "plant.db").write_bytes(b"no database" * 100)
    served = Served(kept=tmp_path / "plant.db")
    served.state("m/x")
    assert "cannot keep its list" in served.get("/cards").json["trouble"]
    assert served.cards()["m/x"]["tag"] == "healthy"


def test_the_fleet_sorts_by_each_column_and_exports_what_it_shows():
    served = Served()
    served.troubles()
    ack = {"action": "repaired", "by": "=Ana", "note": "new nut", "time": made.TIME}
    repair = {"ack": ack, "findings": [made.finding(component="nut")], "after_g": 0.05}
    served.summary("vmc-100/x", repairs=[repair])
    served.state("vmc-100/x")

    def table(query):
        with served.get(f"/fleet.csv?{query}") as answer:
            rows = list(csv.DictReader(io.StringIO(answer.data.decode("utf-8-sig"))))
        shown = re.findall(r"<strong>(vmc-\d+)<", served.get(f"/fleet?{query}").text)
        assert shown == [row["machine"] for row in rows]
        return rows

    firsts = {order: table(f"sort={order}")[0] for order in ORDERS}
    assert {order: row["machine"][4:] for order, row in firsts.items()} == {
        **{"axis": "03", "type": "09", "condition": "07", "level": "09", "sisters": "09"},
        **{"growth": "07", "outlook": "12", "repair": "100"},
    }
    assert table("sort=axis&reverse=1")[0] == firsts["repair"]
    assert table("sort=growth&reverse=1")[0]["machine"] == "vmc-03"
    assert (firsts["repair"]["repaired"], firsts["repair"]["repaired_by"]) == ("nut", "'=Ana")
    assert (firsts["outlook"]["doubling_days"], firsts["sisters"]["above_sisters_db"]) == (
        "14.0",
        "12.0",
    )
    assert served.get("/fleet?sort=colour").status_code == 400


def leaves(tree, path=()):
    if not isinstance(tree, dict | list):
        return [path]
    items = tree.items() if isinstance(tree, dict) else enumerate(tree)
    return [path, *(leaf for key, each in items for leaf in leaves(each, (*path, key)))]


ACK = {"action": "repaired", "by": "Ana", "note": "new", "time": made.TIME}
FINDING = made.finding(
    component="screw",
    **dict.fromkeys(("from_mm", "to_mm", "growth_db", "impacts_g", "doubling_days", "order"), 5),
    trend="growing",
    outlook={"severity": "severe", "earliest": made.TIME, "latest": made.TIME},
    ack=ACK,
)
STROKE = made.stroke(verdict="ball", rpm=600, evidence=made.evidence(outer_db=1, order=3))
WHOLE = made.sent(
    SummaryMessage(
        **vars(made.state(state="abnormal", severity="slight", findings=[FINDING], level_g=0.1)),
        curves={"times": [1, 2], "breaks": [1], "values": {"level_g": [1, 2], "growth_db": [1, 2]}},
        periods={"slight": [(1, 2)]},
        events=[{"time": made.TIME, "kind": "ack", "ack": ACK, "damage": [{}]}],
        repairs=[{"ack": ACK, "healthy_g": 1, "before_g": 1, "after_g": 1, "strokes": 1}],
        baselines=[{"time": made.TIME, "level_g": 1}],
        orders={"outer": 3, "inner": 5, "ball": 2, "cage": 0.4},
        strokes=[
            {
                "stroke": STROKE,
                "spectrum": {"orders": (0, 30), "band_hz": (1, 2), "now_db": [1, 2]},
                "profile": [(1, 2)],
            }
        ],
    )
)
ODD = [
    None,
    0,
    -1,
    1e-300,
    0.011,
    399,
    9e8,
    -9e8,
    1e300,
    [],
    "",
    "8999-01-01T00:00Z",
    "1970-01-01T00:00Z",
]


@settings(max_examples=150)
@given(st.sampled_from(leaves(WHOLE)[1:]), st.sampled_from(ODD))
def test_no_value_that_a_summary_may_hold_breaks_a_view(path, odd):
    sent = copy.deepcopy(WHOLE)
    reduce(getitem, path[:-1], sent)[path[-1]] = odd
    served = Served(("vmc", "x"))
    for leaf in ("state", "summary"):
        with suppress(Malformed):
            served.hear(f"vmc/x/{leaf}", json.dumps(sent).encode())
    assert len(served.cards()) == 1
    assert "evidence" in served.views("vmc/x")
    assert served.get("/fleet").status_code == 200


def test_it_answers_with_500_idle_connections_open():
    subscription = Subscription(MqttSettings(url=f"mqtt://127.0.0.1:{free_port()}"), [])
    with serve_page(subscription, None, 0) as page, ExitStack() as idle:
        for _ in range(500):
            idle.enter_context(socket.create_connection(("127.0.0.1", urlsplit(page.url).port)))
        with build_opener(ProxyHandler({})).open(page.url, timeout=15) as answer:
            assert answer.status == 200


def test_a_taken_port_and_a_name_for_an_address_are_clear_errors():
    subscription = Subscription(MqttSettings(), [])
    with socket.create_server(("127.0.0.1", 0)) as taken:
        serving = serve_page(subscription, None, taken.getsockname()[1])
        with pytest.raises(ServiceError, match=r"already in use.*--port"), serving:
            pass
    with pytest.raises(UsageError, match="not an IP"), serve_page(subscription, None, 0, "pc"):
        pass


def test_the_command_serves_on_loopback_with_no_broker_and_stops_cleanly():
    code = "import typer; from edge.cli.commands.views import web; typer.run(web)"
    options = ("--url", f"mqtt://127.0.0.1:{free_port()}", "--port", "0")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code, *options], **pipes) as web:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", web.stdout.readline())[0]
            assert "cannot be reached" in web.stderr.readline()
            with build_opener(ProxyHandler({})).open(f"{url}cards") as answer:
                assert json.load(answer)["trouble"]
        finally:
            web.terminate()
    assert web.returncode == 0


def test_the_daemon_imports_neither_the_web_framework_nor_a_plotting_library():
    code = (
        "import sys, edge.cli.app, edge.service.daemon;"
        "print(*{'flask', 'waitress', 'bokeh', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""
