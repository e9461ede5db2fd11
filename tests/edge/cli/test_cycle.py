import os
import re
import subprocess
from itertools import pairwise

import pytest

from edge.config import load_config
from edge.setup.cycle.dialects import DIALECTS
from models.physics.cycle import LEAD_IN_S
from tests.drivers.rig import write_config
from tests.edge.pipeline.rig import move, rest, strokes, travel

LIMITS = ("cycle", "--min-mm", -560, "--max-mm", 0)
SIM = {"driver": "sim"}
TRIGGER = {"kind": "trigger", "line": "Mod2/port0/line0", "feed_mm_min": 6000, "stroke_mm": 556}
# Z first, and named unlike its letter, to show that neither matters.
TABLES = {
    "head": 'min_mm = -300.5\nmax_mm = -10\nletter = "Z"\nfeed_mm_min = 4000',
    "x": "min_mm = -560\nmax_mm = 0",
    "y": "min_mm = 5\nmax_mm = 405",
}
SIGNAL = ("--signal-on", "m64 p0", "--signal-off", "M65 P0")


def configured(folder, tables=TABLES, source=SIM):
    more = "".join(f"[axes.{axis}.cycle]\n{table}\n" for axis, table in tables.items())
    return write_config(folder, dict.fromkeys(tables, source), more=more)


def triggered(folder, tables, **position):
    source = {"driver": "nidaq", "channel": "Mod1/ai0", "position": TRIGGER | position}
    return configured(folder, tables, source)


def code(text):
    return [line for line in re.sub(r" ?\(.*\)|;.*", "", text).splitlines() if line]


def targets(text, letter="X"):
    return [float(mm) for mm in re.findall(rf"G1 {letter}(\S+)", text)]


def expected(path):
    """Each move as (letter, mm, feed), and each dwell as seconds."""
    config, steps = load_config(path), [("Z", -12, None)]
    for axis in ("x", "y", "head"):
        cycle = config.axes[axis].cycle.for_axis(axis)
        steps += [(cycle.letter, cycle.legs[0].from_mm, None), LEAD_IN_S]
        for leg in cycle.legs:
            steps += [(cycle.letter, leg.to_mm, leg.feed_mm_min), leg.dwell_s]
    return steps


def assert_steps(found, wanted):
    assert len(found) == len(wanted)
    for step, want in zip(found, wanted, strict=True):
        if isinstance(want, tuple):
            assert step[:2] == (want[0], pytest.approx(want[1], abs=0.003))
            assert want[2] is None or step[2] == pytest.approx(want[2], rel=0.001)
        else:
            assert step == want


@pytest.mark.parametrize("inches", [(), ("--inches",)])
@pytest.mark.parametrize("dialect", [(), ("--dialect", "grbl")])
def test_linuxcnc_runs_the_program_inside_the_limits_whatever_came_before(
    feedmon, program, tmp_path, dialect, inches
):
    config = configured(tmp_path)
    status, text, _ = feedmon("cycle", "--config", config, *dialect, *inches)
    assert status == 0
    # Another job left offsets, a tool length, the spindle and the wrong modes behind.
    unit, shift_mm = (25.4 if inches else 1), {"X": 100, "Y": -50, "Z": 30}
    before = (
        "G21 G10 L2 P1 X100 Y-50 Z30\nG53 G0 X-200 Y100 Z-250\nG43.1 Z80\nS900 M3 M8\nG20 G91 G95"
    )
    (tmp_path / "test.ngc").write_text(f"{before}\n(NOW)\n{text.replace('%', '')}")
    (tmp_path / "tool.tbl").touch()
    run = subprocess.run(
        [program("rs274"), "-t", "tool.tbl", "-g", "test.ngc"],
        cwd=tmp_path,
        env=os.environ | {"HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    calls = re.findall(r"N\.+ (\w+)\((.*)\)", run.stdout.partition('"NOW"')[2])
    names = [name for name, _ in calls]
    safe = {"STOP_SPINDLE_TURNING", "FLOOD_OFF", "USE_TOOL_LENGTH_OFFSET"}
    assert safe <= set(names[: names.index("STRAIGHT_FEED")])
    assert not {"STRAIGHT_TRAVERSE", "PROGRAM_STOP"} & set(names) and "PROGRAM_END" in names

    limits = {"X": (-560, 0), "Y": (5, 405), "Z": (-300.5, -10)}
    at, steps = {"X": -200, "Y": 100, "Z": -250}, []
    for name, arguments in calls:
        if name == "SET_FEED_RATE":
            feed = float(arguments) * unit
        elif name == "DWELL":
            steps.append(float(arguments))
        elif name == "STRAIGHT_FEED":
            # It reports work coordinates.
            places = zip("XYZ", arguments.split(","), strict=False)
            to = {letter: float(place) * unit + shift_mm[letter] for letter, place in places}
            assert all(low < to[letter] < high for letter, (low, high) in limits.items())
            (letter,) = [each for each in at if abs(to[each] - at[each]) > 0.01] or "Z"
            steps.append((letter, to[letter], feed))
            at = to
    assert_steps(steps, expected(config))


# From the makers' manuals: a move, a dwell, and what sets mm and inches.
GRAMMARS = {
    "fanuc": (r"(?:G49 )?(G53 G0|G91 G1) (\w)(\S+)(?: F(\S+))?", r"G4 X(\S+)", "G21", "G20"),
    "haas": (r"(?:G49 )?(G53 G1) (\w)(\S+) F(\S+)", r"G4 P(\d\.\d)", "G21", "G20"),
    "siemens": (r"(SUPA G1) (\w)(\S+) F(\S+)", r"G4 F(\S+)", "G710", "G700"),
    "heidenhain": (
        r"\d+ (L) (\w)([+-]\S+) R0 F(\d+) M91",
        r"\d+ CYCL DEF 9.1 DWELL (\S+)",
        *("0 BEGIN PGM FEEDMON MM", "0 BEGIN PGM FEEDMON INCH"),
    ),
}


@pytest.mark.parametrize("inches", [False, True])
@pytest.mark.parametrize("dialect", GRAMMARS)
def test_every_other_dialect_makes_the_same_moves(feedmon, tmp_path, dialect, inches):
    config, (moving, dwelling, *units) = configured(tmp_path), GRAMMARS[dialect]
    _, text, _ = feedmon("cycle", "-c", config, "--dialect", dialect, *["--inches"] * inches)
    unit, at, steps = (25.4 if inches else 1), {}, []
    per_feed = unit / 10 if inches and dialect == "heidenhain" else unit
    for line in code(text):
        if found := re.fullmatch(moving, line):
            how, letter, place, feed = found.groups()
            assert "." in place
            at[letter] = float(place) * unit + (at[letter] if "G91" in how else 0)
            steps.append((letter, at[letter], feed and float(feed) * per_feed))
        elif found := re.fullmatch(dwelling, line):
            steps.append(float(found[1]))
    assert_steps(steps, expected(config))
    start = text[: re.search(moving, text).end()]
    assert units[inches] in code(start) and "M5" in start.split()
    assert dialect == "heidenhain" or re.search(r"\nG49 G53 G[01] Z|D0\n", start)
    assert re.findall("G9[01]", f"G90 {text}")[-1] == "G90"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_lines_are_short_and_only_the_controls_that_want_a_percent_sign_get_one(feedmon, dialect):
    _, text, _ = feedmon(*LIMITS, "--dialect", dialect)
    assert max(map(len, text.splitlines())) < 80 and text.isascii()
    assert ("%" in text) == (dialect in ("linuxcnc", "fanuc", "haas"))


def test_z_goes_up_though_it_is_not_tested_and_a_repeated_axis_is_kept(feedmon, tmp_path):
    _, text, error = feedmon("cycle", "-c", configured(tmp_path), "--axis", "y", "--axis", "x")
    assert re.findall(r"G1 (\w)", text) == ["Z"] + ["X"] * 13 + ["Y"] * 13
    assert not error


def test_with_no_limit_for_z_the_program_asks_the_operator(feedmon):
    status, text, error = feedmon(*LIMITS)
    assert (status, targets(text, "Z"), "--z-top-mm" in error) == (0, [], True)
    assert text.index("\nM0\n") < text.index("G1 X")
    _, text, error = feedmon(*LIMITS, "--z-top-mm", 0)
    assert (targets(text, "Z"), "M0" in code(text), error) == ([-2], False, "")


def test_limits_on_the_command_line_take_a_feed_and_a_count(feedmon):
    _, text, _ = feedmon(*LIMITS, "--axis", "table", "--letter", "y", "--trips", 7, "--feed", 3000)
    assert targets(text, "Y") == [-2, -558, -2, *[-280, -2] * 2, *[-558, -2] * 4]
    assert set(re.findall(r" F(\d+)", text)) == {"3000", "2100"}


def test_the_shortest_cycle_allowed_has_its_full_strokes_judged(feedmon):
    status, _, error = feedmon("cycle", "--min-mm", 0, "--max-mm", 115)
    assert (status, "116 mm" in error) == (2, True)
    _, text, _ = feedmon("cycle", "--min-mm", 0, "--max-mm", 116)
    moves = [each for a, b in pairwise(targets(text)) for each in (move(b - a), rest(1))]
    assert len(strokes(travel(*moves))) == 8


def test_the_configuration_gives_the_axis_and_its_lead(feedmon, tmp_path):
    feedmon("init", tmp_path, "--from", "three-axes", "--lead-mm", 40)
    options = ("--config", tmp_path / "feedmon.toml", "--axis", "y")
    assert len(targets(feedmon(*LIMITS, *options)[1], "Y")) == 13
    assert "254 mm" in feedmon("cycle", "--min-mm", 0, "--max-mm", 200, *options)[2]
    assert "cycle table" in feedmon("cycle", *options[:2])[2]


def marked(text):
    return [float(mm) for mm in re.findall(r"M64 P0\nG53 G1 X(\S+) \S+\nM65 P0\nG4", text)]


def test_an_enable_line_is_high_on_every_stroke_and_a_trigger_on_the_full_ones(feedmon, tmp_path):
    x = {"x": TABLES["x"]}
    assert len(marked(feedmon("cycle", "-c", configured(tmp_path, x), *SIGNAL)[1])) == 12
    x["x"] += '\nsignal_on = "M64 P0"\nsignal_off = "M65 P0"'
    _, text, _ = feedmon("cycle", "-c", triggered(tmp_path, x, direction="cycle"))
    assert marked(text) == [-558, -2] * 4
    assert text.index("M65 P0") < text.index("G1 X")
    _, text, error = feedmon(*LIMITS, *SIGNAL)
    assert marked(text) == [-558, -2] * 4
    assert 'direction = "cycle", feed_mm_min = 6000, stroke_mm = 556 and start_mm = -558' in error


@pytest.mark.parametrize(
    ("axes", "position", "words"),
    [
        ("x", {}, 'direction = "cycle"'),
        ("x", {"direction": "cycle", "stroke_mm": 400}, "stroke_mm = 556"),
        ("xy", {"direction": "cycle"}, "its own signal_on"),
    ],
)
def test_a_program_that_a_trigger_would_misread_is_refused(
    feedmon, tmp_path, axes, position, words
):
    config = triggered(tmp_path, dict.fromkeys(axes, TABLES["x"]), **position)
    status, text, error = feedmon("cycle", "-c", config, *SIGNAL)
    assert (status, text, words in error) == (2, "", True)


def test_fanuc_in_a_work_offset_gets_its_own_dwell_and_no_g53(feedmon):
    _, text, _ = feedmon(*LIMITS, "--dialect", "fanuc", "--work-offset", "g59", "--axis", "z")
    assert {"O8000", "G59", "G4 X2.0", "G49 G1 Z-2.000 F6000.0"} <= set(code(text))
    assert not re.search("G53|G91", text)
    assert targets(text, "Z")[-1] == -2 and code(text)[-3:] == ["G54", "M30", "%"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["cycle"], "--min-mm"),
        (["cycle", "--min-mm", 500, "--max-mm", 0], "--min-mm"),
        (["cycle", "--min-mm", 0, "--max-mm", "inf"], "--max-mm"),
        ([*LIMITS, "--axis", "table"], "--letter"),
        ([*LIMITS, "--letter", "W"], "incremental"),
        ([*LIMITS, "--axis", "x", "--axis", "y"], "one --axis"),
        ([*LIMITS, "--dialect", "fanuc-lathe"], "chuck"),
        ([*LIMITS, "--dialect", "okuma"], "heidenhain, grbl"),
        ([*LIMITS, "--work-offset", "G0"], "G54 to G59"),
        ([*LIMITS, "--work-offset", "G59", "--dialect", "siemens"], "G54 to G57"),
        ([*LIMITS, "--z-top-mm", "nan"], "no position"),
        ([*LIMITS, "--signal-on", "M51"], "--signal-off"),
        ([*LIMITS, "--signal-on", "M03", "--signal-off", "M5"], "spindle"),
        ([*LIMITS, "--signal-on", "M51\nG0 Z-99", "--signal-off", "M61"], "M-codes"),
    ],
)
def test_bad_options_print_no_code(feedmon, arguments, words):
    status, text, error = feedmon(*arguments)
    assert (status, text) == (2, "")
    assert words in error


@pytest.mark.parametrize(
    ("tables", "options", "words"),
    [
        (TABLES, ["--feed", 5000], "[axes.head.cycle]"),
        (TABLES, ["--trips", 3], "[axes.head.cycle]"),
        (TABLES, ["--work-offset", "G59"], "machine coordinates"),
        (TABLES, ["--z-top-mm", 0], "leave out --z-top-mm"),
        ({"table": TABLES["x"]}, [], "set letter"),
        (TABLES | {"z": TABLES["x"]}, [], "both Z"),
    ],
)
def test_a_program_that_departs_from_the_tables_is_refused(
    feedmon, tmp_path, tables, options, words
):
    status, text, error = feedmon("cycle", "-c", configured(tmp_path, tables), *options)
    assert (status, text, words in error) == (2, "", True)
