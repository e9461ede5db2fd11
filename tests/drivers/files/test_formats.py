import h5py
import numpy as np
import pytest
import soundfile
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat
from scipy.sparse import eye

from tests.drivers.files.exports import MAT_HEADER, mat_declaring, mat_element, mat_start, write_uff
from tests.drivers.files.playback import POSITION_MM, RATE_HZ, SIGNAL, TIME_S, play, refusal


def test_a_float_wav_is_in_g_unless_the_user_says_otherwise(tmp_path):
    soundfile.write(path := tmp_path / "RUN.WAV", SIGNAL * 100, RATE_HZ, "FLOAT")
    np.testing.assert_allclose(play(path).accel_g, SIGNAL * 100, rtol=1e-6)
    assert play(path, unit="0.01g").is_signal()
    soundfile.write(path, SIGNAL * 1000, RATE_HZ, "FLOAT")
    assert "impossible" in refusal(path)
    assert play(path, unit="mg").is_signal()


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "PCM_32"])
def test_an_integer_wav_needs_its_full_scale_and_then_knows_where_it_clips(tmp_path, subtype):
    soundfile.write(path := tmp_path / "run.wav", SIGNAL / 2, RATE_HZ, subtype)
    assert "--unit 50g" in refusal(path)
    played = play(path, unit="2g")
    assert played.is_signal(tolerance=1e-4)
    assert played.blocks[0].tracks["x"].range_g == 2


def test_a_wav_with_several_channels_needs_one_chosen(tmp_path):
    soundfile.write(path := tmp_path / "run.wav", np.c_[-SIGNAL, SIGNAL], RATE_HZ, "FLOAT")
    assert "--channel, by number or name: 1, 2" in refusal(path)
    assert play(path, channel="2").is_signal()


def test_compressed_audio_is_refused(tmp_path):
    soundfile.write(path := tmp_path / "run.wav", SIGNAL, RATE_HZ, "ULAW")
    assert "compression" in refusal(path)


def test_tdms_gives_its_rate_units_and_the_position_of_the_chosen_group(tmp_path):
    def channel(group, name, values, unit):
        return ChannelObject(
            group, name, values, {"wf_increment": 1 / RATE_HZ, "unit_string": unit}
        )

    with TdmsWriter(path := tmp_path / "run.tdms") as writer:
        for part in np.split(np.arange(3000), 3):
            writer.write_segment(
                [
                    channel(group, name, sign * values[part], unit)
                    for group, sign in (("Monday", -1), ("Tuesday", 1))
                    for name, values, unit in (
                        ("ai0", SIGNAL * 9.80665, "m/s^2"),
                        ("Encoder", POSITION_MM / 1000, "m"),
                    )
                ]
            )
    assert "1 'Monday/ai0', 3 'Tuesday/ai0'" in refusal(path)
    played = play(path, channel="Tuesday/ai0")
    assert played.is_signal()
    np.testing.assert_allclose(played.position_mm, POSITION_MM)


def test_files_from_ni_software_are_read(formats):
    volts = play(formats / "tdms/raw1.tdms", channel="Second Chan", unit="100mV/g")
    assert (volts.rate_hz, len(volts.accel_g)) == (50_000, 2000)
    commas = play(formats / "lvm/short.lvm")
    assert (commas.rate_hz, len(commas.accel_g)) == (25_600, 10)
    own_times = play(formats / "lvm/multi_time_column.lvm")
    assert (own_times.rate_hz, len(own_times.accel_g)) == (51_200, 3)
    assert "too low" in refusal(formats / "lvm/long_single_header_multi_ch.lvm", channel="m_1")


def write_lvm(path, starts, *, x_column, absolute, rate_hz=RATE_HZ):
    step = f"{1 / rate_hz:.6E}" if rate_hz > 10_000 else f"{1 / rate_hz:.6f}"
    text = "LabVIEW Measurement\t\nSeparator\tTab\nTime\t09:00:00\n***End_of_Header***\t\n"
    for start, values in zip(starts, np.split(SIGNAL, len(starts)), strict=True):
        clock_s, x0 = (start / rate_hz, 0) if absolute else (0, start / rate_hz)
        text += (
            f"\t\nChannels\t1\t\nTime\t09:00:{5 + clock_s:012.9f}\t\nY_Unit_Label\tg\t\n"
            f"X0\t{x0:.16E}\t\nDelta_X\t{step}\t\n***End_of_Header***\t\t\nX_Value\tai0\tComment\n"
        )
        for row, value in enumerate(values):
            text += f"{x0 + row / rate_hz:.6f}" * x_column + f"\t{value:.6f}\n"
    path.write_text(text, newline="\r\n")
    return path


@pytest.mark.parametrize("x_column", [True, False])
@pytest.mark.parametrize("absolute", [True, False])
def test_lvm_segments_are_joined_unless_time_passed_between_them(tmp_path, x_column, absolute):
    path, how = tmp_path / "run.lvm", {"x_column": x_column, "absolute": absolute}
    assert play(write_lvm(path, [0, 1000, 2000], **how)).is_signal()
    assert play(write_lvm(path, [0, 1000, 2500], **how)).gaps == [(2000, 500)]


def test_a_rounded_lvm_step_makes_no_gap_between_segments(tmp_path):
    path = write_lvm(tmp_path / "run.lvm", [0, 1500], x_column=False, absolute=True, rate_hz=6400)
    assert play(path, rate_hz=6400).gaps == []


def test_a_mat_structure_gives_its_rate_and_speed(tmp_path):
    bearing = {"gs": SIGNAL[:, None], "sr": RATE_HZ, "rate": 25, "note": "new"}
    savemat(path := tmp_path / "run.mat", {"bearing": bearing, "X097RPM": 1500})
    played = play(path, rpm=None)
    assert played.is_signal()
    assert played.blocks[0].rpm == 1500


def test_a_mat_file_of_version_7_3_is_read(tmp_path):
    with h5py.File(path := tmp_path / "run.mat", "w", userblock_size=512) as file:
        file["accel_g"], file["fs"], file["note"] = SIGNAL[None], [[RATE_HZ]], [[110], [111]]
        file["note"].attrs["MATLAB_class"] = np.bytes_("char")
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert play(path).is_signal()


@pytest.mark.parametrize(
    "array", [SIGNAL, SIGNAL[None], np.c_[TIME_S, SIGNAL], np.c_[TIME_S, SIGNAL].T]
)
def test_npy_is_read_by_rows_or_columns(tmp_path, array):
    np.save(path := tmp_path / "run.npy", array)
    assert play(path, unit="g", rate_hz=RATE_HZ).is_signal()


def test_names_in_npz_and_in_record_arrays_are_headers(tmp_path):
    named = {"time_s": TIME_S, "accel_g": SIGNAL, "position_mm": POSITION_MM}
    np.savez_compressed(tmp_path / "run.npz", **named)
    np.save(tmp_path / "run.npy", np.rec.fromarrays(list(named.values()), names=list(named)))
    for name in ("run.npz", "run.npy"):
        played = play(tmp_path / name, rpm=None)
        assert played.is_signal()
        np.testing.assert_array_equal(played.position_mm, POSITION_MM)


class Toucher:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize(("name", "save"), [("run.npy", np.save), ("run.npz", np.savez)])
def test_a_pickle_is_never_loaded(tmp_path, name, save):
    save(tmp_path / name, np.array([Toucher(tmp_path / "touched")]))
    assert "cannot be read" in refusal(tmp_path / name)
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize("suffix", [".wav", ".tdms", ".lvm", ".mat", ".npy", ".npz", ".csv"])
def test_a_damaged_file_gives_a_short_error(tmp_path, suffix):
    path = (tmp_path / "run").with_suffix(suffix)
    path.write_bytes(np.random.default_rng(0).bytes(5000))
    assert "\x1b" not in refusal(path)


def test_pickled_notes_beside_plain_arrays_are_passed_over(tmp_path):
    notes = np.array([Toucher(tmp_path / "touched")])
    np.savez(path := tmp_path / "run.npz", accel_g=SIGNAL, fs=RATE_HZ, notes=notes)
    assert play(path).is_signal()
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize("options", [{"do_compression": True}, {"format": "4"}])
def test_what_is_not_needed_in_a_mat_file_is_passed_over(tmp_path, options):
    others = {"image": np.ones((300, 300)), "fft": SIGNAL * 1j, "sparse": eye(3), "note": "ok"}
    savemat(path := tmp_path / "run.mat", others | {"accel_g": SIGNAL, "fs": RATE_HZ}, **options)
    assert play(path).is_signal()
    assert "300 by 300" in refusal(path, channel="image")


def test_simulink_s_structure_with_time_is_read(tmp_path):
    signals = {"values": SIGNAL, "label": "Housing", "units": "g", "dimensions": 1}
    savemat(path := tmp_path / "run.mat", {"out": {"time": TIME_S, "signals": signals}})
    assert play(path, channel="Housing").is_signal()


def test_structures_of_version_7_3_are_read_through_their_references(tmp_path):
    with h5py.File(path := tmp_path / "run.mat", "w", userblock_size=512) as file:
        for field, values in {"Name": ("force", "vib_g"), "Data": (-SIGNAL, SIGNAL)}.items():
            for n, value in enumerate(values):
                text = field == "Name"
                file[f"#refs#/{field}{n}"] = (
                    np.array(list(map(ord, value)), "u2") if text else value
                )
                file[f"#refs#/{field}{n}"].attrs["MATLAB_class"] = np.bytes_(
                    "char" * text or "double"
                )
            references = [file[f"#refs#/{field}{n}"].ref for n in range(2)]
            file[f"Y/{field}"] = np.array(references, h5py.ref_dtype)
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert play(path, rate_hz=RATE_HZ).is_signal()
    with h5py.File(path, "r+") as file:
        file["Y/itself"] = file["Y"]
    assert "nested over" in refusal(path)


def test_the_size_limit_counts_all_of_a_mat_file_s_variables(tmp_path):
    (path := tmp_path / "run.mat").write_bytes(MAT_HEADER + mat_declaring(900_000_000) * 3)
    assert "over 2 GB" in refusal(path)


@pytest.mark.parametrize(
    "array",
    [
        mat_start(1, b"cell", (40_000, 40_000)),
        mat_start(4, b"text", ()) + mat_element(16, b"a"),
        mat_start(6, b"number") + mat_element(99, bytes(8)),
    ],
    ids=["more cells than it holds", "no dimensions", "no such type"],
)
def test_a_mat_array_that_would_crash_scipy_is_refused(tmp_path, array):
    (path := tmp_path / "run.mat").write_bytes(MAT_HEADER + mat_element(14, array))
    assert "damaged" in refusal(path)


# pyuff's writer leaves a binary file open.
@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("form", [{"binary": 0}, {"binary": 1}, {"abscissa_spacing": 0}])
def test_uff_offers_its_signals_and_refuses_its_spectra(tmp_path, form):
    housing = {"id1": "Housing", "x": TIME_S, "ordinate_axis_units_lab": "m/s^2"}
    spectrum = {"id1": "FFT", "func_type": 2, "abscissa_spec_data_type": 18, "data": SIGNAL}
    signals = (housing | spectrum, housing | form | {"data": SIGNAL * 9.80665})
    path = write_uff(tmp_path / "run.unv", *signals)
    assert "Housing" in refusal(path)
    assert "spectrum" in refusal(path, channel="FFT")
    assert play(path, channel="Housing").is_signal()
