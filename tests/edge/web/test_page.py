"""The page in real Chromium, against real mosquitto. benchmarks/web.py times the same."""

import re
import time
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from benchmarks.histories import DAY_S, AxisHistory, judged_strokes, write_config
from benchmarks.plant import MadeUpPlant
from edge.config import load_config
from edge.config.settings import MqttSettings
from edge.service.state_dir import hold
from edge.subscriber.subscription import Subscription
from edge.web.server import serve_page
from tests.edge import made
from tests.edge.broker import Broker, Subscriber, free_port
from tests.edge.browser import HOSTILE, PHONE, chart, chromium, opened
from tests.edge.console.command import Command
from tests.edge.report.reading import feedmon, unpacked
from tests.edge.service import rig

WATCH_FOR_BLANKS = """() => new MutationObserver(() => {
    const charts = [...document.querySelectorAll("#evidence > :not(.unseen) .chart")];
    window.blank ||= !charts.length || charts.some((each) => !each.matches(".drawn"));
}).observe(document.body, { subtree: true, childList: true, attributes: true })"""


@pytest.fixture(scope="module")
def browser(program):
    with chromium(program("chromium")) as browser:
        yield browser


@pytest.fixture
def broker(program, tmp_path):
    with Broker(program("mosquitto"), tmp_path) as broker:
        yield broker


@pytest.fixture
def plant(broker):
    with Subscriber(broker.url) as sender:
        sender.client.on_message = None
        yield MadeUpPlant(sender.client)


def served(broker, config=None):
    return serve_page(Subscription(MqttSettings(url=broker.url), []), config, 0)


def test_a_killed_daemon_a_lost_broker_and_a_lost_server_never_look_healthy(
    tmp_path, broker, browser
):
    config = rig.Machine(tmp_path, broker.url, more="pace = 10\nstroke_mm = 250").path
    with Command("run", "--config", config) as daemon, ExitStack() as server:
        url = server.enter_context(served(broker)).url
        with opened(browser, url) as page:
            healthy = page.locator("a.good:visible")
            expect(healthy).to_contain_text("vmc x")
            broker.stop()
            expect(page.locator("#trouble")).to_contain_text(broker.url)
            expect(healthy).to_have_count(0)
            broker.start()
            expect(healthy).to_have_count(1)
            expect(page.locator("#trouble")).to_be_hidden()
            daemon.process.kill()
            expect(page.locator(".card")).to_contain_text("the monitor is stopped or cut off")
            expect(healthy).to_have_count(0)
            page.locator(".card").click()
            expect(page.locator(".verdict.away")).to_contain_text("Not watched")
            server.close()
            expect(page.get_by_text("lost its server")).to_be_visible()


def test_among_500_machines_an_alarm_comes_first_and_an_axis_is_found(broker, plant, browser):
    """By selectors: `expect` and roles go through every element, which takes seconds."""
    plant.healthy(500)
    with served(broker) as server, opened(browser, server.url, viewport=PHONE) as page:

        def until(count, selector):
            page.wait_for_function(
                f"() => document.querySelectorAll('{selector}').length == {count}"
            )

        until(1500, ".chip.good")
        plant.state("vmc-499/z", "ball")
        until(1, ".card")
        assert page.locator(".card").bounding_box()["y"] < PHONE["height"] / 2
        page.locator("#search").fill("vmc-07 x")
        until(1, ".group a")


def test_the_list_filters_and_an_alarm_opens_to_charts_that_never_blank(broker, plant, browser):
    plant.healthy(20)
    with served(broker) as server, opened(browser, server.url, viewport=PHONE) as page:
        expect(page.get_by_role("button", name="60 healthy")).to_be_visible()
        plant.troubles()
        first = page.locator(".card").first
        expect(first).to_contain_text(re.compile("vmc-07 x.*Replace the fixed bearing", re.S))
        expect(first).to_be_in_viewport()
        expect(first).to_contain_text("Up 15 dB, doubling every 12 days")
        links = page.locator(".group a")
        page.get_by_role("button", name="2 with notices").click()
        expect(links).to_have_text([re.compile("12 dB rougher"), re.compile("43 g")])
        page.get_by_role("button", name="2 with notices").click()
        page.get_by_label("Find a machine").fill("VMC-12/")
        expect(links).to_have_count(3)
        page.get_by_label("Find a machine").fill("vmc-12 z")
        page.get_by_role("button", name="1 moderate").click()
        links.click()
        page.go_back()
        expect(page.get_by_label("Find a machine")).to_have_value("vmc-12 z")
        expect(page.locator("[aria-pressed=true]")).to_have_text("1 moderate")

        links.click()
        expect(page.locator(".verdict")).to_contain_text(re.compile("ball nut.*20 days ago", re.S))
        signs = chart(page, "Signs of each component")
        page.get_by_role("button", name="Zoom in").click()
        # A chart that is being explored is left alone, while the verdict goes on.
        plant.grow("vmc-12/z", 30, 14, component="nut")
        expect(page.locator(".verdict .state")).to_have_text("nut, severe")
        expect(signs).to_contain_class("zoomed")
        expect(page.locator(".chart:not(.drawn)")).to_have_count(0)
        page.evaluate(WATCH_FOR_BLANKS)
        page.get_by_role("button", name="Show the newer strokes").click()
        expect(page.locator(".zoomed")).to_have_count(0)
        assert not page.evaluate("window.blank")


def test_hostile_text_stays_text_and_a_malformed_message_spoils_nothing(broker, plant, browser):
    machine = '<img src=x onerror="window.hit=1">&?'
    axis = f"{machine}/<b>"
    ack = {"action": "acknowledged", "by": HOSTILE, "note": f"{HOSTILE}\nline 2", "time": made.TIME}
    with served(broker) as server, opened(browser, server.url, viewport=PHONE) as page:
        expect(page.locator("#link")).to_have_text("live")
        plant.state("sound/x")
        expect(page.locator(".chip.good")).to_have_text("sound x")
        for junk in (b"\xff", b"[1]", b"[" * 70_000):
            plant.client.publish("feedmon/broken/x/state", junk, 1)
        plant.status(machine, problems=[HOSTILE])
        evidence = made.evidence(summary=HOSTILE, ball_db=9)
        strokes = [{"stroke": made.stroke(verdict="ball", reason=HOSTILE, evidence=evidence)}]
        events = [{"time": made.TIME, "kind": "ack", "ack": ack}]
        plant.summary(axis, strokes=strokes, events=events, unjudged=HOSTILE)
        notices = [{"code": HOSTILE, "text": HOSTILE}]
        plant.state(axis, "ball", ack=ack, notices=notices, reason=HOSTILE, type=HOSTILE)

        expect(page.locator(".card")).to_contain_text(machine)
        expect(page.locator(".card .detail")).to_contain_text(HOSTILE)
        expect(page.locator("#ignored")).to_contain_text("3")
        expect(page.locator(".chip.good")).to_have_text("sound x")
        page.locator(".card").click()
        expect(page.locator("h1")).to_have_text(machine)
        for part in (".notice >> nth=0", ".notes", ".grounds", "#evidence .list"):
            expect(page.locator(part)).to_contain_text(HOSTILE)
        chart(page, "Knocking")
        assert page.inner_text(".finding .note") == ack["note"]
        assert not page.locator("main img, main script, h1 *").count()
        page.goto(f"{server.url}fleet")
        expect(page.locator("tbody")).to_contain_text(HOSTILE)


def shown(browser, url):
    """All of an axis's page but for the moving present: its words, and its curves."""
    with opened(browser, f"{url}axis?machine=vmc&axis=x") as page:
        expect(page.locator(".verdict")).to_contain_text("Not watched: the monitor is stopped")
        expect(chart(page, "Knocks by their rate")).to_contain_text("baseline")
        packed = page.eval_on_selector_all(".chart", "all => all.map(each => each.dataset.chart)")
        layers = (each for chart in map(unpacked, packed) for each in chart["layers"])
        return page.inner_text("main"), [each for each in layers if each["unit"]]


def test_a_remote_axis_is_the_same_after_the_page_and_the_broker_restart(tmp_path, broker, browser):
    machine = rig.Machine(tmp_path, broker.url)
    machine.replay(rig.moves(6), rig.moves(2, crash_s=1.0), rig.moves(6, "outer_race", fault_db=6))
    feedmon("ack", "--config", machine.path, "--by", "Ana", "--note", "Bearing ordered")
    machine.replay()
    with served(broker) as server:
        text, _ = first = shown(browser, server.url)
    for said in ("outer race is damaged", "Shock of", "Bearing ordered", "Growth of the damage"):
        assert said in text
    # It keeps nothing, and the machine is off.
    broker.stop()
    broker.start()
    with served(broker) as server:
        assert shown(browser, server.url) == first


def test_one_machine_needs_no_broker_and_opens_to_its_whole_history(tmp_path, browser):
    history = AxisHistory("x", start := time.time() - 60 * DAY_S)
    history.run(start, 59 * DAY_S, judged_strokes(moves=6))
    history.run(time.time() - 60, 30, judged_strokes(moves=6, fault="inner_race"))
    history.save(tmp_path)
    config = load_config(write_config(tmp_path, "vmc", "x"))
    nobody = Subscription(MqttSettings(url=f"mqtt://127.0.0.1:{free_port()}"), [])
    with serve_page(nobody, config, 0) as server, opened(browser, server.url) as page:
        with hold(tmp_path):
            expect(page.locator(".card")).to_contain_text("inner race is damaged")
            expect(page.get_by_role("button", name="0 not watched")).to_be_visible()
            expect(page.locator("#link")).to_have_text("this PC only")
            expect(page.locator("#trouble")).to_be_hidden()
            page.locator(".card").click()
            expect(chart(page, "The whole move")).to_be_visible()
            expect(page.locator(".list")).to_contain_text("Commissioned")
        expect(page.locator(".verdict")).to_contain_text("Not watched: the monitor is not running")
