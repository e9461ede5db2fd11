"""A unit, a rate and a factor belong to their own channel, in each way that programs store them."""

import json

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from tests.drivers.files.playback import RATE_HZ, SIGNAL, TIME_S, play, refusal

MS2 = SIGNAL * 9.80665
TACHO = 5.0 * (TIME_S * 25 % 1 < 0.1)


def as_testlab_does(along="s"):
    def quantity(label, factor):
        return {"label": label, "unit_transformation": {"factor": factor, "offset": 0.0}}

    return {
        "x_values": {"increment": 1 / RATE_HZ, "quantity": quantity(along, 1.0)},
        "y_values": {"values": np.c_[MS2, -MS2], "quantity": quantity("g", 0.10197162)},
    }


def as_pulse_does(*channels):
    variables = {"File_Header": {"SampleFrequency": "10240,000000"}}
    for number, (unit, values) in enumerate(channels, 1):
        variables |= {f"Channel_{number}_Header": {"Unit": unit}, f"Channel_{number}_Data": values}
    return variables


def test_testlab_s_factor_leads_to_its_unit(tmp_path):
    savemat(path := tmp_path / "run.mat", {"Signal": as_testlab_does()})
    for unit in (None, "g", "m/s^2"):
        assert play(path, channel="1", unit=unit).is_signal()
    savemat(path, {"Signal": as_testlab_does("Hz")})
    assert "spectrum" in refusal(path)


@pytest.mark.parametrize(
    "variables",
    [
        as_pulse_does(("m/s^2", MS2), ("V", TACHO)),
        as_pulse_does(("s", TIME_S), *[("Pa", -SIGNAL)] * 9, ("m/s²", MS2)),
        {"vib": MS2, "vib_unit": "m/s^2", "fs_vib": RATE_HZ, "tacho": TACHO, "tacho_unit": "V"},
        {"a": {"x": MS2, "unit": "m/s^2"}, "b": {"x": TACHO[::2], "fs": 5120}, "fs": RATE_HZ},
    ],
    ids=["headers", "eleven channels", "names", "structures"],
)
def test_each_channel_has_its_own_unit_and_rate(tmp_path, variables):
    savemat(path := tmp_path / "run.mat", variables)
    assert play(path).is_signal()


def test_a_channel_with_no_unit_or_rate_does_not_borrow_another_s(tmp_path):
    variables = {"a": {"x": SIGNAL}, "b": {"x": TACHO[::2], "unit": "mg", "fs": 5120}}
    savemat(path := tmp_path / "run.mat", variables)
    assert "does not state its sample rate" in refusal(path, channel="1")
    assert "has no unit" in refusal(path, channel="1", rate_hz=RATE_HZ)


def test_hdf5_is_read_with_its_attributes_and_asks_for_the_rest(tmp_path):
    with h5py.File(path := tmp_path / "run.h5", "w") as file:
        file["sensor/one"] = np.round(SIGNAL * 1e5).astype("i4")[None]
    assert "--rate" in refusal(path)
    assert play(path, rate_hz=RATE_HZ, unit="1e-5g").is_signal()
    with h5py.File(path, "a") as file:
        file.attrs["sample_rate"] = [RATE_HZ]
        file["sensor/one"].attrs.update(units=np.bytes_("mg"), scale_factor=0.01)
        file["sensor/one_tacho"] = TACHO
        file["sensor/one_tacho"].attrs["units"] = "V"
        file["elsewhere"] = h5py.ExternalLink("other.h5", "/x")
    assert play(path).is_signal()


@pytest.mark.parametrize(
    "content",
    [
        {"vibration": {"z": SIGNAL.tolist()}, "vibSamplefrequency": RATE_HZ},
        [{"time_s": t, "accel": str(g)} for t, g in zip(TIME_S, SIGNAL, strict=True)],
        {"rows": np.c_[TIME_S, SIGNAL].tolist(), "tags": ["a", "b"], "ok": True},
    ],
    ids=["list", "records", "rows"],
)
def test_json(tmp_path, content):
    (path := tmp_path / "run.json").write_text(json.dumps(content))
    assert play(path, unit="g").is_signal()
    path.write_text(json.dumps(content)[:-9])
    assert "not one whole JSON value" in refusal(path)


@pytest.mark.parametrize("along", ["s", "Hz"])
def test_numbered_rows_with_no_header_below_their_keys(tmp_path, along):
    keys = {"X-Axis unit": along, "X-Axis delta": f"{1 / RATE_HZ:.10e}", "SignalUnit": "m/s²"}
    head = "".join(f"{key}:\t{value}\t \n" for key, value in keys.items())
    rows = "".join(f"{n + 1}\t {n / RATE_HZ:.10e}\t {x: .6e}\n" for n, x in enumerate(MS2))
    (path := tmp_path / "run.txt").write_text(head + rows + "TagsBegin:\t \t \n", "latin-1")
    assert play(path).is_signal() if along == "s" else "spectrum" in refusal(path)


@pytest.mark.parametrize(
    ("heading", "row"),
    [("Time\tai0", "\t{1}"), ("Zeit\tai0", "{0:.6f}\t{1}"), ("ai0", "{1}")],
)
def test_an_lvm_file_s_step_holds_whatever_its_first_column_is_called(tmp_path, heading, row):
    head = "LabVIEW Measurement\t\nY_Unit_Label\tg\t\nDelta_X\t9.765625E-5\t\n***End_of_Header***\n"
    rows = "".join(row.format(*each) + "\n" for each in zip(TIME_S, SIGNAL, strict=True))
    (path := tmp_path / "run.lvm").write_text(f"{head}{heading}\n{rows}")
    assert play(path).is_signal()
