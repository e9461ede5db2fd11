import math
import re
import tomllib
from dataclasses import astuple
from pathlib import Path

import pytest

from models.errors import ModelError
from models.physics.bearing import Orders
from models.physics.catalogue import CATALOGUE, SUPPORTS, find_bearing

BORE_AND_OUTSIDE_MM = {
    "6201": (12, 32),
    "6203": (17, 40),
    "6204": (20, 47),
    "6205": (25, 52),
    "6206": (30, 62),
    "6207": (35, 72),
    "6208": (40, 80),
}


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("6203", (3.053, 4.947, 1.994)),
        ("6205", (3.585, 5.415, 2.357)),
        ("6206", (3.568, 5.432, 2.311)),
    ],
)
def test_geometry_gives_the_published_orders(name, published):
    assert astuple(find_bearing(name)) == pytest.approx(published, abs=5e-4)


@pytest.mark.parametrize("name", CATALOGUE)
def test_every_entry_is_a_bearing_that_can_be_built(name):
    orders = find_bearing(name)
    bore, outside = BORE_AND_OUTSIDE_MM[name[-4:]]
    balls = orders.outer + orders.inner
    pitch_mm = (bore + outside) / 2
    ball_mm = pitch_mm * (orders.inner - orders.outer) / balls
    assert balls == pytest.approx(round(balls), abs=0.002)
    assert ball_mm < pitch_mm * math.sin(math.pi / balls)
    assert 0.5 < ball_mm / ((outside - bore) / 2) < 0.7
    spin = Orders.from_geometry(round(balls), ball_mm, pitch_mm).ball
    assert orders.ball == pytest.approx(spin, rel=0.002)


def test_the_manual_lists_every_entry_with_its_orders():
    manual = (Path(__file__).parents[2] / "docs/bearings.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(.+?)` \| ([\d.]+) \| ([\d.]+) \| ([\d.]+) \|", manual, re.MULTILINE)
    assert {name: tuple(map(float, orders)) for name, *orders in rows} == {
        name: pytest.approx(astuple(orders), abs=5e-4) for name, orders in CATALOGUE.items()
    }


@pytest.mark.parametrize(
    "text",
    [
        " 6205 ",
        "6205-2RS",
        "62052rs",
        "6205ZZ/C3",
        "skf 6205-2rsh/c3",
        "SKF6205-2Z",
        "6205-2RS JEM SKF",
        "FAG 6205.2RSR.C3",
        "NSK 6205 DDU CM",
        "NTN 6205LLU",
        "6205\u00a0NR",
        "6205–2RS1/P63",
    ],
)
def test_a_designation_is_found_however_it_is_typed(text):
    assert find_bearing(text) == CATALOGUE["6205"]


@pytest.mark.parametrize("text", ["ntn 6201 zz", "6201LLB NTN"])
def test_one_makers_design_is_found_by_that_makers_name(text):
    assert find_bearing(text) == CATALOGUE["NTN 6201"]


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        ("deep-groove", ["6201", "SKF 6201", "SNR 6204 C3", "6205 ETN9", "6205-C-2Z", "61805"]),
        ("angular-contact", ["7205", "7205B", "SKF 7205 BECBP", "B7205-C-T-P4S", "71905", "3205"]),
        (
            "screw support",
            ["30TAC62B", "nsk 30 tac 62 b SUC10PN7B", "ZKLF2575-2RS", "INA ZKLF 2575"],
        ),
        (
            "screw support",
            ["7602030", "FAG 7602030-TVP", "BSA 206", "bsa206cga", "NTN BST30X62-1B"],
        ),
        # Makers differ at one size, and a size that is not listed is not like its neighbour.
        ("screw support", ["NSK MM30BS62", "IBC BS 30/62", "MM30BS620", "MM9BS24"]),
    ],
)
def test_a_bearing_whose_balls_are_not_known_gets_its_type_and_no_geometry(kind, texts):
    assert [find_bearing(text).words for text in texts] == [kind] * len(texts)


@pytest.mark.parametrize(
    ("balls", "texts"),
    [
        (17, ["Timken MM30BS62", "mm30bs62", "MM 30 BS 62 DUH", "MM30BS62-DUM TIMKEN"]),
        (16, ["SNFA BS 30/62", "BS3062", "bs 230 7P62U"]),
        (26, ["MM100BS150"]),
    ],
)
def test_a_listed_screw_support_has_its_makers_balls(balls, texts):
    for orders in map(find_bearing, texts):
        assert orders.outer + orders.inner == pytest.approx(balls)


def test_every_listed_bearing_lies_within_the_orders_of_its_type():
    assert len(SUPPORTS) == 38
    for kind, listed in (("30TAC62B", SUPPORTS), ("6299", CATALOGUE)):
        for each in listed.values():
            orders, known = (each.outer, each.inner, 2 * each.ball), find_bearing(kind)
            assert known.lowest <= min(orders) and max(orders) <= known.highest


@pytest.mark.parametrize(
    "text",
    [
        *("BL6205", "16205", "62050", "9999", "bearing"),
        *("", "3.585,5.415", "3,585,5,415,2,357", "6205,,", "6205\n\x1b[2J"),
        pytest.param("6205" + "Z" * 100_000, id="endless"),
    ],
)
def test_anything_else_is_refused_in_two_lines(text):
    with pytest.raises(ModelError, match="not a designation") as refusal:
        find_bearing(text)
    lines = str(refusal.value).splitlines()
    assert len(lines) == 2
    assert all(line.isprintable() and len(line) < 200 for line in lines)


def test_the_refusals_examples_work_as_written():
    with pytest.raises(ModelError) as refusal:
        find_bearing("9999")
    orders, setting = re.search(r'"(.+)".*(bearing = .+)', str(refusal.value)).groups()
    geometry = Orders.from_geometry(**tomllib.loads(setting)["bearing"])
    assert astuple(find_bearing(orders)) == pytest.approx(astuple(geometry), abs=5e-4)


@pytest.mark.parametrize("text", ["3.245,4.755,2.556", " 3.245, 4.755 , 2.556 "])
def test_three_orders_are_taken_as_given(text):
    assert find_bearing(text) == Orders(3.245, 4.755, 2.556)
