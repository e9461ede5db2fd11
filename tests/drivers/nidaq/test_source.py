from contextlib import closing
from itertools import islice

import numpy as np
import pytest
from nidaqmx.constants import AcquisitionType, Coupling, ExcitationSource, LengthUnits
from pydantic import ValidationError

from drivers.errors import DriverError, InputError
from drivers.nidaq.build import nidaq_sources
from drivers.nidaq.settings import NidaqSettings
from tests.drivers.fake_daq import CLOCK, RATE_HZ
from tests.drivers.rig import ENCODER, Rig, indices, joined


@pytest.fixture
def rig():
    with Rig(moves=2, stroke_mm=60, wait_s=0.4, dwell_s=0.2) as rig:
        rig.wire("x", "encoder")
        yield rig


def settings(**more):
    return NidaqSettings(**{"driver": "nidaq", "channel": "Mod1/ai0", "position": ENCODER} | more)


def test_a_module_asked_for_10000_hz_is_taken_at_the_10240_that_it_gives(rig):
    blocks = rig.run()
    assert rig.daq.requests("CfgSampClkTiming")[0].rate == 10_000
    assert {(block.rate_hz, len(block)) for block in blocks} == {(10_240, 1024)}


def test_none_of_the_drivers_wrong_defaults_is_left_in_place(rig):
    blocks = rig.run()
    (sensor,) = rig.daq.requests("CreateAIAccelChan")
    assert (sensor.sensitivity, sensor.current_excit_val) == (100, 0.002)
    assert (sensor.min_val, sensor.max_val, blocks[0].tracks["x"].range_g) == (-50, 50, 50)
    assert rig.daq.requests("SetChanAttributeInt32")[0].value_raw == Coupling.AC.value
    assert rig.daq.requests("CreateCILinEncoderChan")[0].units_raw == LengthUnits.TICKS.value
    analog, counter = rig.daq.requests("CfgSampClkTiming")
    assert (counter.source, counter.rate) == (CLOCK, RATE_HZ)
    for timing in (analog, counter):
        assert timing.sample_mode_raw == AcquisitionType.CONTINUOUS.value
        assert timing.samps_per_chan >= 100_000


def test_a_sensor_with_its_own_supply_gets_no_current_and_terminals_are_routed(rig):
    rig.axes["x"]["excitation_ma"] = 0
    rig.axes["x"]["position"] |= {"a_terminal": "/Mod2/PFI0", "b_terminal": "/Mod2/PFI2"}
    rig.run()
    (sensor,) = rig.daq.requests("CreateAIAccelChan")
    assert sensor.current_excit_source_raw == ExcitationSource.NONE.value
    routed = [request.value for request in rig.daq.requests("SetChanAttributeString")]
    assert routed == ["/Mod2/PFI0", "/Mod2/PFI2"]


def test_vibration_and_position_line_up_to_the_sample_despite_the_converters_delay(rig):
    blocks = rig.run()
    accel, place = (
        values.take(indices(blocks), mode="clip")
        for values in (rig.truth.accel_g, rig.truth.position_mm)
    )
    np.testing.assert_array_equal(joined(blocks, "x", "accel_g"), accel)
    np.testing.assert_allclose(joined(blocks, "x", "position_mm"), place - place[0], atol=1e-6)


def test_a_module_that_does_not_state_its_delay_still_runs(rig):
    rig.daq.fail("GetChanAttributeDouble", -200452)
    assert not any(block.gap for block in rig.run())


def test_axes_on_one_module_share_one_task_and_keep_their_own_signals(rig):
    rig.wire("y", "encoder", position={"reverse": True})
    rig.daq.signals["Mod1/ai1"] = -rig.truth.accel_g
    blocks = rig.run()
    assert len({request.task.name for request in rig.daq.requests("CreateAIAccelChan")}) == 1
    for name in ("accel_g", "position_mm"):
        np.testing.assert_array_equal(joined(blocks, "y", name), -joined(blocks, "x", name))
    assert not rig.daq.tasks


def test_modules_get_a_task_each_unless_they_name_a_common_one():
    def groups(**more):
        axes = {"x": settings(**more), "y": settings(channel="Mod3/ai0", **more)}
        return [source.axes for source in nidaq_sources(axes)]

    assert groups() == [("x",), ("y",)]
    assert groups(task="chassis") == [("x", "y")]


def test_modules_whose_counters_share_an_ni_9401_start_and_stop_together():
    y = settings(channel="Mod3/ai0", position=ENCODER | {"counter": "Mod2/ctr1"})
    axes = {"x": settings(), "z": settings(channel="Mod4/ai0", position=None), "y": y}
    assert {source.axes for source in nidaq_sources(axes)} == {("x", "y"), ("z",)}


def test_an_axis_with_no_position_has_none_in_any_block_and_needs_one_task(rig):
    del rig.axes["x"]["position"]
    rig.daq.fail("ReadAnalogF64", -200279, at_s=0.55)
    blocks = rig.run()
    assert any(block.gap for block in blocks)
    assert all(b.tracks["x"].position_mm is None and b.rpm is None for b in blocks)
    assert not rig.daq.requests("CreateCILinEncoderChan")


def test_the_first_seconds_after_every_start_are_marked_as_settling(rig):
    rig.daq.fail("ReadAnalogF64", -200279, at_s=0.55)
    marks = "".join(
        "-" if not len(b) else "s" if b.tracks["x"].settling else "." for b in rig.run()
    )
    assert marks.startswith("sss...--sss...")


@pytest.mark.parametrize(
    ("line", "high", "active"), [("Mod1/ai3", 4.0, "high"), ("Mod3/port0/line2", 1, "low")]
)
def test_an_enable_line_is_read_on_the_sample_clock(rig, line, high, active):
    level = np.arange(len(rig.truth.accel_g)) // 3_000 % 2
    rig.daq.signals[line] = level * high
    rig.axes["x"]["enable"] = {"kind": "line", "line": line, "active": active}
    blocks = rig.run()
    expected = level.take(indices(blocks), mode="clip") == (active == "high")
    np.testing.assert_array_equal(joined(blocks, "x", "enabled"), expected)
    couplings = [request.value_raw for request in rig.daq.requests("SetChanAttributeInt32")]
    assert couplings.count(Coupling.DC.value) == ("ai" in line)


def test_a_missing_ni_driver_offers_replay():
    (source,) = nidaq_sources({"x": settings()})
    with pytest.raises(DriverError, match=r"(?s)not installed.*--replay") as raised:
        source.open()
    assert len(str(raised.value).splitlines()) <= 2


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"channel": "Mod9/ai0"}, "Mod9/ai0: no device has this name"),
        ({"position": ENCODER | {"counter": "Mod9/ctr0"}}, "Mod9/ctr0: no device has this name"),
        ({"rate_hz": 100_000}, "check rate_hz"),
    ],
)
def test_what_the_device_refuses_is_a_configuration_error_and_leaves_no_task(rig, change, words):
    rig.axes["x"] |= change
    with pytest.raises(InputError, match=words):
        rig.source().open()
    assert not rig.daq.tasks


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ({"sensitivity_mv_per_g": 50}, "used twice"),
        ({"channel": "Mod1/ai1", "rate_hz": 25_600}, "same rate_hz"),
        ({"channel": "Mod1/ai1", "enable": {"kind": "line", "line": "Mod1/ai0"}}, "used twice"),
    ],
)
def test_axes_that_cannot_share_their_module_are_refused(other, words):
    with pytest.raises(InputError, match=words):
        nidaq_sources({"x": settings(), "y": settings(**other)})


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"channel": "Mod1/ai0:3"}, "should look like"),
        ({"position": {"kind": "grbl", "port": "p", "axis": "x"}}, "accept_reset"),
        ({"position": None, "enable": {"kind": "line", "line": "Mod1/ai3"}}, "remove it"),
        ({"enable": {"kind": "controller", "item": 2, "values": [1]}}, 'kind = "line"'),
    ],
)
def test_settings_that_cannot_work_say_why(more, words):
    with pytest.raises(ValidationError, match=words):
        settings(**more)


def test_a_second_feedmon_waits_and_leaves_the_first_ones_tasks_alone(rig):
    with closing(rig.blocks()) as first, closing(rig.blocks()) as second:
        next(first)
        assert next(second).gap.reason == "DAQ held by another program"
        assert not any(block.gap for block in islice(first, 5))


def test_axes_that_share_a_sensor_get_one_channel_and_the_same_samples(rig):
    rig.axes["x"] = rig.axes["y"] = rig.axes["x"] | {"position": None}
    blocks = rig.run()
    assert len(rig.daq.requests("CreateAIAccelChan")) == 1
    assert joined(blocks, "x", "accel_g").tolist() == joined(blocks, "y", "accel_g").tolist() != []


def test_no_wrong_position_follows_when_an_agents_clock_steps_back():
    with Rig(moves=3) as rig:
        wire = rig._mtconnect

        def stepping(silent):
            table, observe = wire(silent), rig.agent.observe
            rig.agent.observe = lambda item, value, s: observe(item, value, s - (s > 8))
            return table

        rig._mtconnect = stepping
        rig.wire("x", "mtconnect")
        blocks = rig.run()
    at, error_mm = indices(blocks), joined(blocks, "x", "position_error_mm")
    off_mm = joined(blocks, "x", "position_mm") - rig.truth.position_mm.take(at, mode="clip")
    known = np.isfinite(off_mm + error_mm) & (at > 8 * RATE_HZ)
    assert known.sum() > 7 * RATE_HZ and (np.abs(off_mm) <= error_mm)[known].all()
