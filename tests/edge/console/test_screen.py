from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from tests.edge import made
from tests.edge.console.plant import ToldPlant

ACK = {"action": "acknowledged", "by": "kim", "note": "bearing ordered", "time": made.TIME}
TEXTS = st.text(st.characters(codec="utf-8"), max_size=150) | st.sampled_from(
    ["\x1b[2J\x07\x9b", "\u202e\n", "界" * 90]
)


def test_a_row_gives_each_finding_with_its_growth_and_its_own_acknowledgement():
    plant = ToldPlant()
    bearing = made.finding(
        component="bearing",
        part="outer_race",
        severity="moderate",
        growth_db=9,
        trend="growing",
        doubling_days=14,
        ack=ACK,
    )
    judged = made.TIME - timedelta(seconds=12)
    findings = [bearing, made.finding(component="nut")]
    plant.state("vmc-07/x", "outer_race", findings=findings, level_g=0.0512, last_judged=judged)
    plant.levels("vmc-07/x", 0, 1, 9, 14)
    row, *details = plant.draw(width=90).splitlines()[2:8]
    assert " ".join(row.split()) == "!! vmc-07/x outer_race ok 12s 0.051 g +9 dB ▁▁▃▄"
    assert [each.strip() for each in details] == [
        "Replace the fixed bearing: its outer race is damaged",
        "moderate: soon; up 9 dB, doubling every 14 days",
        "Acknowledged by kim: bearing ordered",
        "Replace the ball nut: it is damaged",
        "slight: at the next planned stop; run the test cycle to measure its growth",
    ]


def test_an_event_is_listed_once_and_outlasts_a_flood_of_strokes():
    plant = ToldPlant()
    nut = made.finding(component="nut")
    event = made.event(kind="finding", before="ball", after="ball", finding=nut)
    for _ in range(2):
        plant.hear("m/x/event", event.payload().encode())
    for _ in range(500):
        plant.send(made.stroke, "n/x")
    log = plant.log.latest(6)
    assert [entry.is_stroke for entry in log] == [False] + [True] * 5
    assert log[0].text == "FINDING: Replace the ball nut: it is damaged; slight"


def test_a_shock_and_an_acknowledgement_are_logged_in_words():
    plant = ToldPlant()
    shock = {"kind": "shock", "before": None, "after": None, "peak_g": 43.2, "position_mm": 120}
    assert plant.send(made.event, "m/x", **shock).text == "SHOCK of 43 g at 120 mm"
    ack = {"kind": "ack", "before": "ball", "after": "acknowledged", "ack": ACK}
    assert plant.send(made.event, "m/x", **ack).text.endswith("by kim; bearing ordered")


@pytest.mark.parametrize(("width", "height"), [(80, 24), (200, 60), (40, 8), (1, 1)])
def test_a_plant_fits_the_terminal(width, height):
    plant = ToldPlant()
    for number in range(300):
        plant.state(f"a-very-long-machine-name-in-hall-2-{number // 3}/{'xyz'[number % 3]}")
        plant.send(made.stroke, "m/x", reason="long " * 50)
    plant.state("m/x", "ball", findings=[made.finding(ack=ACK)] * 16)
    lines = plant.draw(width, height).splitlines()
    assert len(lines) == height
    assert max(map(cell_len, lines)) <= width


def test_the_worst_of_a_plant_is_on_top_and_the_rest_is_counted_and_scrolls():
    plant = ToldPlant()
    for number in range(1500):
        plant.state(f"vmc-{number // 3:03}/{'xyz'[number % 3]}")
    plant.state("vmc-499/z", "ball", severity="severe")
    lines = plant.draw().splitlines()
    assert lines[2].startswith("!!! vmc-499/z")
    assert "1 severe, 1499 healthy" in lines[-1]
    plant.screen.offset = 10**6
    assert "vmc-499/y" in plant.draw().splitlines()[2]


def test_a_terminal_without_unicode_gets_ascii():
    plant = ToldPlant()
    plant.screen.unicode = False
    plant.state("m" * 60 + "/x")
    plant.levels("m" * 60 + "/x", 0, 30)
    plant.send(made.stroke, "m" * 60 + "/x", reason="long " * 50)
    assert plant.draw().isascii()


def test_markup_stays_text():
    plant = ToldPlant()
    plant.state("[bold]m/x", "unknown", reason="[link=http://a][/oops] :smile:")
    assert "[bold]m/x" in plant.draw()
    assert "[link=http://a][/oops] :smile:" in plant.draw()


@given(text=TEXTS, state=st.sampled_from(["healthy", "unknown", "abnormal"]))
def test_no_text_breaks_the_screen_or_reaches_the_terminal(text, state):
    plant, ack = ToldPlant(), ACK | {"by": text, "note": text}
    plant.status("m", problems=[text])
    plant.state("m/x", state, reason=text, ack=ack, notices=[{"code": text, "text": text}])
    plant.send(made.stroke, "m/x", reason=text)
    plant.send(made.event, "m/x", reason=text, ack=ack)
    lines = plant.draw().split("\n")
    assert len(lines) == 24
    assert all(line.isprintable() and cell_len(line) <= 80 for line in lines)
