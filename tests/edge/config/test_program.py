"""A shop's own G-code, read as the test cycle."""

import os
import random
import re
import subprocess
from contextlib import suppress

import pytest

from benchmarks.heard import WARM_UPS
from edge.config import load_config
from edge.config.cycle import CycleSettings
from edge.errors import UsageError
from tests.drivers.rig import write_config

THERE_AND_BACK = [(0, -500, 6000, 1.5), (-500, 0, 6000, 0)]
PLAIN = "G21 G90\nG0 X0 Y0\nG1 X-500 F6000\nG4 P1.5\nG1 X0\nM30\n"


def cycle(folder, text, axis="x", **keys):
    path = folder / "warmup.nc"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return CycleSettings(program=path, **keys).for_axis(axis)


def legs(*arguments, **keys):
    return [tuple(round(n, 1) for n in leg) for leg in cycle(*arguments, **keys).legs]


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.lower().replace("\n", "\r\n\r\n"),
        PLAIN.replace("\n", "\r").replace(" ", ""),
        b"\xef\xbb\xbf" + PLAIN.encode().rstrip(),
        b"\0\0%\nO0010 (W\xc4RMEN G2 X5)\n" + PLAIN.encode() + b"G1 X-9\n%\x1a",
        "N10 G21 G90;\nN20 G00 X0. Y0.;\nN30 G01 X-500. F6000.;\n/N40 G04 P1500;\nN50 X0.;",
        "G21 G17\nG91 G28 Z0\nG91 G1 X-500. F6000.\nG4 X1.5\nX500.",
        "G20 G17\nG0 X0\nG1 X-19.685 F236.22\nG4 P1.5\nX0",
        "G710 G90 D0\nSUPA G0 X0 ; start\nSUPA G1 X-500 F6000\nG4 F1.5\nSUPA X0\nM17",
        "#1=500.\nG21 G90 G0 X0 Y0\nG1 X-200 F6000\nX-#1\nG4 P1.5\nX[#1-500]",
        "G21 G98\nG0 X0 Z0\nG1 X-1000. F6000\nG4 U1.5\nU1000.",
        "G21 G99 G97 S1500 M3\nG0 X0 Z0\nG1 X-1000. F4.\nG4 U1.5\nX0",
        "G21 G18 G7 G90\nG0 X0 Z0\nG1 X-1000 F6000\nG4 P1.5\nG8 X0",
    ],
)
def test_one_program_reads_alike_however_it_is_written(tmp_path, text):
    assert legs(tmp_path, text) == THERE_AND_BACK


BODY = "G1 X-500 F6000\nG4 P1.5\nG1 X0\n"


@pytest.mark.parametrize(
    "repeat",
    [
        f"M97 P100 L3\nM30\nN100 {BODY}M99",
        f"M98 P1001 L3\nM30\nO01001\n{BODY}M99",
        f"M98 P31001\nM30\nO1001\n{BODY}M99",
        f"#100=0\nWHILE [#100 LT 3] DO1\n{BODY}#100=#100+1\nEND1",
        f"o1 repeat [3]\n{BODY}o1 endrepeat",
        f"#<n>=3\no<w> while [#<n> GT 0]\n{BODY}#<n>=[#<n>-1]\no<w> endwhile",
        f"o5 sub\n{BODY}o5 endsub\no5 call\no5 call\no5 call",
    ],
)
def test_simple_repeats_are_followed(tmp_path, repeat):
    assert legs(tmp_path, f"G21 G90 G0 X0 Y0\n{repeat}") == THERE_AND_BACK * 3


@pytest.mark.parametrize(
    ("block", "words"),
    [
        ("G2 X10 Y10 R10", "G2 is not read"),
        ("G81 Z-5 R1", "G81 is not read"),
        ("G68 X0 Y0", "G68 is not read"),
        ("G1 A90", "A is not read"),
        ("GOTO 10", "not read"),
        ("M98 P9001", "O9001 is not in this file"),
        ("G1 X#5021", "#5021 is not set"),
        ("#1=SIN[30]", "only sums"),
        ("G1 X-5 F0.2", "for each turn"),
        ("G1 X-500000", "decimal point"),
        ("G1 X1 X2", "twice"),
        ("G4", "one time"),
        ("WHILE [1 EQ 1] DO1\nEND1", "has not ended"),
        ("N7 M97 P7", "deep"),
        ("o1 repeat [2]", "O1ENDREPEAT is not in this file"),
        ("X" * 2000, "characters"),
    ],
)
def test_the_rest_is_refused_by_its_line(tmp_path, block, words):
    with pytest.raises(ValueError, match=f"warmup.nc: line 3: .*{re.escape(words)}"):
        cycle(tmp_path, f"G21 G90 G1 F6000\nX0 Y0\n{block}\nX-500\nX0")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (PLAIN.replace("G21", ""), "line 2: the units are not known"),
        ("G21\nG0 X0 Z0\nG1 X-400 F3000\nX0", "diameter = true or false"),
        ("G21 G98 G0 X0 Z0\nG90 X-50. Z-100. F300", "line 2: on a lathe"),
        ("G21 G90 G0 X0 Y0\nX-500\nX0", "no feed move of X"),
        (f"G21 G90 G0 X0 Y0\no1 repeat [600]\n{BODY}o1 endrepeat", "over 1000 moves"),
        ("", "no feed move of X"),
    ],
)
def test_what_is_unclear_or_useless_is_refused_with_the_cause(tmp_path, text, words):
    with pytest.raises(ValueError, match=words):
        cycle(tmp_path, text)


def test_a_garbled_program_is_read_or_refused_and_nothing_else(tmp_path):
    rng = random.Random(0)
    for _ in range(300):
        text = list(rng.choice(WARM_UPS).read_text())
        for _ in range(3):
            text[rng.randrange(len(text))] = rng.choice([*"#[]-.=<OGMXPL09\n(é", "", "9" * 400])
        with suppress(ValueError):
            assert cycle(tmp_path, "".join(text)).stroke_mm > 0


def test_a_move_of_unknown_length_or_with_no_stop_is_no_leg(tmp_path):
    text = "G21 G90 G1 F6000\nG53 X-5 Y0\nG54 X-300\nX0\nX-200\nX-400 F3000\nX0"
    assert [leg[:2] for leg in legs(tmp_path, text)] == [(-300, 0), (-400, 0)]


def test_the_cycle_changes_with_its_legs_and_with_nothing_else(tmp_path):
    plain = cycle(tmp_path, PLAIN)
    assert repr(cycle(tmp_path, "(NEW)\n" + PLAIN.replace("M30", "Y-9\nM30"))) == repr(plain)
    assert repr(cycle(tmp_path, PLAIN.replace("G1 X0", "G1 X-1"))) != repr(plain)


def test_a_test_stroke_is_one_that_both_directions_have(tmp_path):
    assert cycle(tmp_path, PLAIN.replace("G1 X0", "G1 X-200")).stroke_mm == 300


def test_linuxcnc_makes_the_moves_that_were_read(program, tmp_path):
    [path] = [each for each in WARM_UPS if each.suffix == ".ngc"]
    (tmp_path / "tool.tbl").touch()
    command = [program("rs274"), "-t", "tool.tbl", "-g", path]
    env = os.environ | {"HOME": str(tmp_path)}
    calls = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stdout
    theirs = [float(mm) for mm in re.findall(r"STRAIGHT_FEED\(\S+ (\S+),", calls)]
    assert [leg.to_mm for leg in CycleSettings(program=path).for_axis("y").legs] == theirs != []


def test_axes_with_one_sensor_are_judged_only_where_each_moves_alone(tmp_path):
    (tmp_path / "w.nc").write_text(PLAIN.replace("M30", "G4 P1\nX-300 Y-300\nG4 P1\nY0"))
    more = "".join(f'[axes.{axis}.cycle]\nprogram = "w.nc"\n' for axis in "xy")

    def lengths(channel):
        usb = {"driver": "usb", "device": "485B39"}
        config = load_config(write_config(tmp_path, {"x": usb, "y": usb | channel}, more=more))
        return [leg.length_mm for leg in config.axes["x"].cycle.for_axis("x").legs]

    assert (lengths({"channel": 2}), lengths({})) == ([500, 500, 300], [500, 500])


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('program = "gone.nc"', "axes.x.cycle: .*gone.nc: No such file"),
        ('program = "gone.nc"\nfeed_mm_min = 300', "feed_mm_min is for feedmon's own"),
        ("min_mm = 0", "give min_mm and max_mm"),
    ],
)
def test_the_configuration_names_what_is_wrong(tmp_path, table, words):
    with pytest.raises(UsageError, match=words):
        load_config(
            write_config(tmp_path, {"x": {"driver": "sim"}}, more=f"[axes.x.cycle]\n{table}")
        )
