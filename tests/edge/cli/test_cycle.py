import os
import re
import subprocess
from itertools import pairwise

import numpy as np
import pytest

from edge.config import load_config
from edge.config.cycle import CycleSettings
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
LATHE = {"z": "min_mm = -400\nmax_mm = 0", "x": "min_mm = -380\nmax_mm = 0\ndiameter = true"}
M82 = ("--signal-on", "M82", "--signal-off", "M86")
SIGNAL = ("--signal-on", "m64 p0", "--signal-off", "M65 P0")


def configured(folder, tables=TABLES, source=SIM):
    more = "".join(f"[axes.{axis}.cycle]\n{table}\n" for axis, table in tables.items())
    return write_config(folder, dict.fromkeys(tables, source), more=more)


def triggered(folder, tables, **position):
    source = {"driver": "nidaq", "channel": "Mod1/ai0", "position": TRIGGER | position}
    path = configured(folder, tables, source)
    path.write_text(path.read_text().replace("ai0", "ai1", 1))
    return path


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


def interpreted(program, folder, text):
    """What LinuxCNC does from the comment NOW on."""
    (folder / "test.ngc").write_text(text.replace("%", ""))
    (folder / "tool.tbl").touch()
    run = subprocess.run(
        [program("rs274"), "-t", "tool.tbl", "-g", "test.ngc"],
        cwd=folder,
        env=os.environ | {"HOME": str(folder)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    return re.findall(r"N\.+ (\w+)\((.*)\)", run.stdout.partition('"NOW"')[2])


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
    calls = interpreted(program, tmp_path, f"{before}\n(NOW)\n{text}")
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
    assert ("%" in text) == dialect.startswith(("linuxcnc", "fanuc", "haas"))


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
        ([*LIMITS, "--dialect", "fanuc", "--number", 10_000], "1 to 9999"),
        ([*LIMITS, "--dialect", "haas-lathe", "--letter", "Y"], "only X and Z"),
        ([*LIMITS, "--dialect", "haas", *M82, "--signal-is-spare"], "the tool"),
        ([*LIMITS, "--dialect", "fanuc", *M82], "--signal-is-spare"),
        ([*LIMITS, "--dialect", "haas", *SIGNAL], "--signal-is-spare"),
        ([*LIMITS, "--dialect", "okuma"], "table or table-lathe"),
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
        (LATHE, [], "fanuc-lathe"),
        ({"x": TABLES["x"]}, ["--dialect", "haas-lathe"], "diameter = true"),
        ({"table": TABLES["x"]}, [], "set letter"),
        (TABLES | {"z": TABLES["x"]}, [], "both Z"),
    ],
)
def test_a_program_that_departs_from_the_tables_is_refused(
    feedmon, tmp_path, tables, options, words
):
    status, text, error = feedmon("cycle", "-c", configured(tmp_path, tables), *options)
    assert (status, text, words in error) == (2, "", True)


def test_linuxcnc_calls_a_lathes_program_and_gets_its_modes_back(feedmon, program, tmp_path):
    options = ("--dialect", "linuxcnc-lathe", "--subprogram")
    _, text, error = feedmon("cycle", "-c", configured(tmp_path, LATHE), *options)
    caller = "G21 G8 G0 X-100 Z-300\n(NOW)\no<feedmon> call\nG0 X-50\nM2"
    calls = interpreted(program, tmp_path, text.replace("\nM2", f"\n{caller}"))
    *places, after = [
        tuple(map(float, arguments.split(",")[:3:2]))
        for name, arguments in calls
        if "STRAIGHT" in name
    ]
    # X leaves the work first, and the slide's travel is half the diameter's.
    assert places[:2] == [(-2, -300), (-2, -2)] and error == ""
    assert {x for x, _ in places} == {-2, -95, -188} and after == (-50, -2)
    assert all(x == -2 or z == -2 for x, z in places)


@pytest.mark.parametrize("dialect", ["fanuc-lathe", "haas-lathe"])
def test_a_lathe_gets_no_code_that_starts_a_cutting_cycle(feedmon, tmp_path, dialect):
    text = "\n".join(
        code(feedmon("cycle", "-c", configured(tmp_path, LATHE), "--dialect", dialect)[1])
    )
    assert "G98" in text and not re.search("G9[0-4]|G50|G49|G17", text)
    assert re.search(r"U-372\.000|X-376\.000", text)


@pytest.mark.parametrize("options", [(), ("--inches", "--subprogram")])
@pytest.mark.parametrize("dialect", [d for d in DIALECTS if not re.match("table|heidenhain", d)])
def test_feedmons_own_program_is_one_that_a_shop_could_bring(feedmon, tmp_path, dialect, options):
    config, path = (
        configured(tmp_path, LATHE if "lathe" in dialect else TABLES),
        tmp_path / "own.nc",
    )
    path.write_text(feedmon("cycle", "-c", config, "--dialect", dialect, *options)[1])
    own = load_config(config).axes["x"].cycle.for_axis("x").legs
    read = CycleSettings(program=path).for_axis("x").legs
    # The last dwell runs into the next axis's first.
    assert np.ravel(read)[:-1] == pytest.approx(np.ravel(own)[:-1], abs=0.2)


def test_a_subprogram_has_its_number_and_returns(feedmon):
    for dialect, name in ("fanuc", "O0123"), ("haas", "O00123"):
        lines = code(feedmon(*LIMITS, "--dialect", dialect, "--number", 123, "--subprogram")[1])
        assert (lines[1], lines[-2]) == (name, "M99") and {"G69", "G50"} < set(lines)


def test_a_table_lists_the_same_moves(feedmon, tmp_path):
    config = configured(tmp_path)
    text = feedmon("cycle", "-c", config, "--dialect", "table")[1]
    steps = []
    for letter, *numbers in re.findall(r"^ +\d+ +(\w) +(\S+) +(\S+) +(\S+)", text, re.M):
        mm, feed, dwell_s = map(float, numbers)
        steps += [(letter, mm, feed), *[dwell_s] * bool(dwell_s)]
    assert_steps(steps, expected(config))


def test_a_signal_is_taken_if_it_is_known_to_be_spare_or_vouched_for(feedmon):
    m51 = ("--signal-on", "M51", "--signal-off", "M61")
    assert "M51" in code(feedmon(*LIMITS, "--dialect", "haas", *m51)[1])
    assert "M51" in code(feedmon(*LIMITS, "--dialect", "fanuc", *m51, "--signal-is-spare")[1])


def test_the_limits_of_z_outrank_the_option(feedmon, tmp_path):
    status, text, error = feedmon("cycle", "-c", configured(tmp_path), "--z-top-mm", -200)
    assert (status, targets(text, "Z")[0], "not used" in error) == (0, -12, True)
