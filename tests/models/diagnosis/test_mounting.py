from dataclasses import replace

import numpy as np
import pytest
from scipy import fft, signal

from drivers.files.manifest import read_manifest
from edge.sentences import say
from models.diagnosis.commissioning import load_commissioning, save_commissioning
from models.diagnosis.judge import Judge
from models.diagnosis.learning import commission
from models.modelfile import load_model, save_model
from models.physics.components import Mechanics
from models.stroke import RATE_HZ
from tests.models.diagnosis.axis import BEARING, baseline_of, judge, strokes, with_samples
from tests.models.diagnosis.test_recordings import read


def noise(count):
    return np.random.default_rng(0).standard_normal(count)


def on_sheet(samples, ring_s=0.05):
    time_s = np.arange(0, 6 * ring_s, 1 / RATE_HZ)
    ringing = noise(len(time_s)) * np.exp(-time_s / ring_s)
    return signal.fftconvolve(samples, ringing / np.linalg.norm(ringing))[: len(samples)]


def on_spring(samples, hz, damping=0.06, rate_hz=RATE_HZ):
    ratio = fft.rfftfreq(2 * len(samples), 1 / rate_hz) / hz
    spectrum = fft.rfft(samples, 2 * len(samples)) / (1 - ratio**2 + 2j * damping * ratio)
    return fft.irfft(spectrum)[: len(samples)] + 0.0005 * noise(len(samples))


def with_band(samples, low_hz, high_hz):
    band = signal.butter(2, (low_hz, high_hz), "band", fs=RATE_HZ, output="sos")
    added = signal.sosfilt(band, noise(len(samples)))
    return samples + added * 3 * samples.std() / added.std()


def using(baseline):
    told = judge(commissioned=False)
    return Judge(told.model, told.network, told.mechanics, baseline)


def blames_mounting(found):
    return (found.verdict, found.obstacle) == ("unknown", "sensor") and "mounting" in say(
        found.reason
    )


MOUNTINGS = {
    "sheet": on_sheet,
    "damped sheet": lambda samples: on_sheet(samples, 0.006),
    "hanging": lambda samples: on_spring(samples, 100, 0.7),
    "loose stud": lambda samples: on_spring(samples, 900),
    "weak magnet": lambda samples: on_spring(samples, 2200),
}


@pytest.mark.parametrize("gain", [0.5, 1, 3])
@pytest.mark.parametrize("mounting", MOUNTINGS)
def test_a_sensor_that_is_off_is_neither_healthy_nor_damage(mounting, gain):
    [short] = strokes(moves=1, stroke_mm=150, feed_mm_s=80)
    for stroke in [*strokes(), replace(short, free_travel=True)]:
        found = judge().judge(with_samples(stroke, gain * MOUNTINGS[mounting](stroke.accel_g)))
        assert blames_mounting(found) and not found.signs and found.evidence_verdict == "unknown"


@pytest.mark.parametrize("mounting", ["damped sheet", "loose stud", "weak magnet"])
def test_damage_is_still_named_through_a_bad_mounting(mounting):
    [stroke] = strokes(moves=1, fault="outer_race", fault_db=10)
    found = judge("outer_race").judge(with_samples(stroke, MOUNTINGS[mounting](stroke.accel_g)))
    assert found.verdict == "outer_race"


@pytest.mark.parametrize("band_hz", [(100, 1200), (1400, 1600), (2800, 4700), (50, 4900)])
def test_added_noise_is_not_blamed_on_the_mounting(band_hz):
    [stroke] = strokes(moves=1)
    found = judge().judge(with_samples(stroke, with_band(stroke.accel_g, *band_hz)))
    assert found.verdict == "abnormal"


@pytest.mark.parametrize("feed_mm_s", [50, 70, 100, 150, 200])
def test_a_cold_morning_is_only_louder(feed_mm_s):
    settings = {"feed_mm_s": feed_mm_s, "stroke_mm": 400}
    axis = using(baseline_of(strokes(moves=4, seed=0, **settings)))
    for stroke in strokes(level_g=0.05 * 10 ** (7 / 20), **settings):
        [sign] = axis.judge(stroke).signs
        assert sign.louder_db == pytest.approx(7, abs=0.7)
        assert (sign.component, sign.candidates, sign.order, sign.span_mm) == (None, (), None, None)
        # Away from the commissioned speed, it may be within what health allows.
        found = judge().judge(replace(stroke, free_travel=True))
        assert found.verdict == "healthy" or found.signs[0].louder_db


def test_a_commissioning_of_an_earlier_release_knows_a_fallen_sensor(tmp_path):
    path = tmp_path / "x.safetensors"
    save_commissioning(commission(strokes(moves=4, seed=0), Mechanics(BEARING)), path)
    stored = load_model(path)
    extras = {name: each for name, each in stored.extras.items() if "fine" not in name}
    save_model(replace(stored, extras=extras), path)
    axis, [stroke] = using(load_commissioning(path).baseline), strokes(moves=1)
    assert axis.judge(stroke).verdict == "healthy"
    assert blames_mounting(axis.judge(with_samples(stroke, on_sheet(stroke.accel_g))))


@pytest.mark.parametrize(
    ("name", "healthy", "every"),
    [
        ("hit", "Normal_900", 3),
        ("cwru", "healthy_2hp", 4),
        ("pump_x", "normal_000", 1),
        ("pump_z", "normal_000", 1),
        ("printer", "150", 2),
        ("ims_survivor", "0", 8),
        ("femto", "Bearing1_1_002", 3),
        ("femto", "Bearing2_1_002", 3),
        ("femto", "Bearing3_2_002", 3),
    ],
)
def test_real_machines_blame_the_mounting_only_when_it_is_changed(data, name, healthy, every):
    recordings = read_manifest(data / name / "manifest.csv")
    first = next(each for each in recordings if healthy in (each.path.stem, each.path.stem[:1]))
    axis = using(baseline_of(read(first, first), None, trusting=True))
    if name in ("femto", "hit"):
        recordings = [each for each in recordings if each.specimen == first.specimen]
    assert not any(blames_mounting(axis.judge(each)) for each in read(*recordings[::every]))
    stroke = read(first)[0]
    assert blames_mounting(axis.judge(with_samples(stroke, on_sheet(stroke.accel_g))))
    assert blames_mounting(axis.judge(with_samples(stroke, on_spring(stroke.accel_g, 700))))
