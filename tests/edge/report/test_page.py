import re
import shutil
import time
from dataclasses import replace
from datetime import datetime

import pytest
import soundfile
from playwright.sync_api import expect

from benchmarks.histories import DAY_S, AxisHistory, write_config
from edge.errors import UsageError
from tests.edge.broker import Broker
from tests.edge.browser import HOSTILE, PHONE, chart, chromium, opened
from tests.edge.report.reading import charts, feedmon, labels, rows, words
from tests.edge.service.rig import Machine, moves
from tests.simulated import simulate_track

KNOCKING = "Knocking of the fixed bearing"
SPECTRUM = "Knocks by their rate"
TRAVEL = "Along the travel, over time"
RECT = "e.getBoundingClientRect()"
CUT_OFF = f"all => all.filter(e => {RECT}.right > innerWidth - 8).map(e => e.outerHTML)"


def report(folder, *options, axes="x"):
    page = folder / "report.html"
    feedmon("report", "--config", write_config(folder, "vmc", axes), "--out", page, *options)
    return page


@pytest.fixture(scope="module")
def browser(program):
    with chromium(program("chromium")) as browser:
        yield browser


def test_a_failing_axis_comes_first_on_a_phone_and_notes_stay_text(tmp_path, failing, browser):
    failing.acknowledge("acknowledged", "<b>Ann</b>", HOSTILE + "w" * 200)
    failing.save(tmp_path)
    path = report(tmp_path, axes="ax")

    with opened(browser, path.as_uri(), viewport=PHONE, has_touch=True) as page:
        trend = chart(page, KNOCKING)
        trend.locator(".touch").tap(position={"x": 275, "y": 90})
        expect(trend.locator("li", has_text="outer race")).to_contain_text(re.compile(r"\d dB"))
        expect(page.locator(".chart:visible:not(.drawn)")).to_have_count(0)
        text, first_screen = page.inner_text("body"), page.inner_text(".verdict >> nth=0")
        assert page.eval_on_selector_all("li *, dd, .plot", CUT_OFF) == []
    assert text.index("outer race is damaged") < text.index("Nothing has been recorded")
    assert HOSTILE in text
    assert "Acknowledged by <b>Ann</b>" in text
    assert re.search(r"Up \d+ dB", first_screen)
    drawn = charts(path)
    assert {"alarm", "acknowledgement", "commissioning", "not monitored"} <= labels(drawn["State"])
    assert {"outer race 3.58", "baseline"} <= labels(drawn[SPECTRUM])
    assert TRAVEL in drawn


def test_a_reader_zooms_opens_an_earlier_stroke_and_prints(tmp_path, failing, browser):
    failing.save(tmp_path)
    with opened(browser, report(tmp_path).as_uri()) as page:

        def reading(title, share):
            touch = chart(page, title).locator(".touch")
            touch.hover(position={"x": share * touch.bounding_box()["width"], "y": 50})
            return chart(page, title).locator(".at").inner_text()

        def days_ago(title, share):
            then = datetime.strptime(
                reading(title, share).replace("Sept", "Sep"), "%d %b %Y, %H:%M"
            )
            return (datetime.now() - then).days

        assert 40 < days_ago(KNOCKING, 0.4) < 70
        reading(KNOCKING, 0.85)
        page.mouse.down()
        reading(KNOCKING, 0.97)
        page.mouse.up()
        assert days_ago("Level", 0.4) < 15
        page.get_by_role("button", name="All").first.click()
        assert days_ago("Level", 0.4) > 40

        stroke = page.locator(".stroke:visible")
        expect(stroke.locator(".tag")).to_have_text("outer race")
        page.get_by_label("Stroke", exact=True).select_option(index=0)
        expect(stroke.locator(".tag")).to_have_text("healthy")
        assert reading(SPECTRUM, 0.5).endswith("knocks a turn")
        now, baseline = (
            float(o.split()[0]) for o in stroke.locator("output").all_inner_texts()[:2]
        )
        assert 0 < now < 5 and 0 < baseline < 5

        page.emulate_media(media="print")
        widths = page.eval_on_selector_all(".drawn .plot", f"all => all.map(e => {RECT}.width)")
        assert widths and all(600 < width <= 688 for width in widths)


def test_the_ims_failure_shows_its_onset_and_rising_severity(tmp_path, data):
    config = write_config(tmp_path, "ims", "x")
    orders = "{ outer = 7.09, inner = 8.91, ball = 4.20 }"
    config.write_text(config.read_text().replace('"6205"', orders))
    files, page = sorted((data / "ims").glob("*.wav")), tmp_path / "ims.html"
    feedmon("commission", *files[:21], "--rpm", 2000, "--config", config)
    feedmon("analyze", *files[90:], "--rpm", 2000, "--config", config, "--report", page)

    text = words(page)
    assert "outer race is damaged" in text
    assert 535 <= int(re.search(r"(\d+).wav Alarm: outer race", text)[1]) <= 560
    assert text.index("Severity: severe") < text.index("Severity: moderate")
    assert re.search(r"Growth (Up \d+ dB|Gone quiet)", text) and "Steady" not in text
    assert {"tested, healthy", "slight", "severe"} <= labels(charts(page)["State"])
    assert 20 < text.count("Stroke of") <= 40


def test_a_pit_is_placed_both_ways_and_not_blamed_on_the_bearing(tmp_path, healthy, pitted):
    for way in "+-":
        last = [each.judgement for each in pitted if each.stroke.direction == way][-1]
        assert last.location_mm == pytest.approx(310, abs=10)
        peak_mm = last.profile.centres_mm[last.profile.level_db.argmax()]
        assert peak_mm == pytest.approx(310, abs=10)
    history = AxisHistory("x", time.time() - DAY_S)
    history.run(time.time() - DAY_S, DAY_S, healthy + pitted)
    history.save(tmp_path)

    page = report(tmp_path)
    place = re.search(r"at (\d+) mm", words(page))[1]
    assert int(place) == pytest.approx(310, abs=10)
    advice = re.search("What to do: (.*?) motor", words(page))[1]
    assert "screw" in advice
    assert "Order a bearing" not in advice
    assert f"at {place} mm" in labels(charts(page)[TRAVEL])


def test_the_daemons_own_history_gives_a_page_and_a_sheet(tmp_path, program):
    with Broker(program("mosquitto"), tmp_path) as broker:
        machine = Machine(tmp_path, broker.url, commissioned=False)
        machine.replay(moves(6), moves(6, "inner_race"))
    page, sheet = tmp_path / "report.html", tmp_path / "history.csv"
    feedmon("report", "--config", machine.path, "--out", page, "--csv", sheet)

    assert "inner race is damaged" in words(page)
    assert "has no baseline" in words(page)
    assert "Not watched: the monitor is not running" in words(page)
    assert charts(page)[KNOCKING]["measure"] == "dB over a healthy bearing"
    assert "· no verdict · moving" in words(page)
    assert [row["kind"] for row in rows(sheet)].count("stroke") == 12


def test_an_empty_history_says_how_to_start_and_creates_nothing(tmp_path):
    text = words(report(tmp_path, axes="xy"))
    assert text.count("feedmon commission") == 2
    assert {path.name for path in tmp_path.iterdir()} == {"feedmon.toml", "report.html"}


def test_days_leaves_out_older_strokes_but_changes_nothing_that_is_said(tmp_path, failing):
    failing.save(tmp_path)
    said = []
    for options in ((), ("--days", 2), ("--days", 0.01)):
        page = report(tmp_path, *options)
        said.append(re.search("outer race is damaged.* Growth Up .* Last judged", words(page))[0])
    assert len(set(said)) == 1
    assert KNOCKING not in charts(page)


def test_after_a_repair_the_earlier_evidence_is_marked(tmp_path, failing):
    failing.acknowledge("repaired", "Ann", "")
    failing.save(tmp_path)
    text = words(page := report(tmp_path))
    assert "Not tested since the repair" in text
    assert "The baseline is from before the repair" in text
    assert text.count("This stroke is from before") == text.count("Stroke of") > 2
    assert "repair" in labels(charts(page)[KNOCKING])


@pytest.mark.parametrize(("level_g", "said"), [(0.05, "repair worked"), (0.6, "rougher since")])
def test_a_repair_has_a_page_of_its_own_with_before_and_after(
    tmp_path, failing, healthy, level_g, said
):
    failing.save(tmp_path)
    with pytest.raises(UsageError, match="no repair is recorded"):
        report(tmp_path, "--repair")
    failing.acknowledge("repaired", "Ann", "Fitted by Acme\nInvoice 7")
    evidence = replace(healthy[0].judgement.evidence, rms_g=level_g)
    after = [replace(e, judgement=replace(e.judgement, evidence=evidence)) for e in healthy]
    failing.run(time.time() - 3600, 600, after)
    failing.save(tmp_path)
    assert said in words(report(tmp_path)).partition("Is it getting worse?")[0]
    text = words(page := report(tmp_path, "--repair"))
    assert said in text and "outer race" in text and "Fitted by Acme Invoice 7" in text
    assert re.search(rf"the damage 0\.05\d g .* After the repair {level_g}\d* g", text)
    before, after = (chart for title, chart in charts(page).items() if ":" in title)
    assert before["y_range"][1] == pytest.approx(after["y_range"][1], rel=0.1)


def test_a_stopped_monitor_s_healthy_is_not_green(tmp_path, healthy):
    history = AxisHistory("x", time.time() - DAY_S)
    history.run(time.time() - DAY_S, DAY_S / 2, healthy)
    history.save(tmp_path)
    assert "Not watched: the monitor is not running" in words(page := report(tmp_path))
    assert 'class="verdict good"' not in page.read_text()


def test_after_a_replay_the_report_says_how_to_see_it(tmp_path, failing, capsys):
    failing.save(tmp_path / "replay")
    assert "Add --replay" in words(report(tmp_path))
    assert "add --replay" in capsys.readouterr().err
    assert "outer race is damaged" in words(report(tmp_path, "--replay"))


def test_a_history_of_0_1_0_gives_a_report(tmp_path, data):
    shutil.copytree(data.parent / "released/0.1.0/state", tmp_path, dirs_exist_ok=True)
    page = report(tmp_path)
    assert "outer race is damaged" in words(page)
    assert {KNOCKING, SPECTRUM, TRAVEL} <= charts(page).keys()


def test_one_recording_tells_sound_from_broken_and_its_name_stays_text(tmp_path, browser):
    page, said = tmp_path / "a.html", []
    for fault, name in ((None, "b.wav"), ("outer_race", "<img src=x>$$a^$$\x07軸.wav")):
        accel = simulate_track(moves=1, fault=fault).accel_g[8000:28_000]
        soundfile.write(tmp_path / name, accel, 10_000, "FLOAT")
        feedmon("analyze", tmp_path / name, "--rpm", 600, "--bearing", "6205", "--report", page)
        said.append(words(page))
    assert "No bearing fault was found" in said[0] and "--baseline" in said[0]
    assert "The latest strokes show damage: outer race" in said[1]
    with opened(browser, page.as_uri()) as shown:
        chart(shown, KNOCKING).locator(".touch").hover()
        expect(chart(shown, KNOCKING).locator(".at")).to_contain_text("<img src=x>$$a^$$?軸")


def test_a_slip_cannot_put_the_page_over_another_file(tmp_path):
    config = write_config(tmp_path, "vmc", "x")
    with pytest.raises(UsageError, match=r"ends in \.html"):
        feedmon("report", "--config", config, "--out", config)
    with pytest.raises(UsageError, match="nothing to write"):
        feedmon("report", "--config", config)
    assert config.read_text().startswith("[machine]")
