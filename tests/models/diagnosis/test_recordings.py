"""Real bearings, judged with the shipped model. benchmarks.accuracy goes further."""

from dataclasses import replace

import pytest

from drivers.block import Block, Track
from drivers.files.manifest import read_manifest
from drivers.replay import ReplaySource
from models.diagnosis.judge import Judge
from models.errors import ModelError
from models.inference.load import load_network
from models.modelfile import load_model
from models.physics.bearing import Orders
from models.physics.components import Mechanics
from models.shipped import SHIPPED_MODEL
from models.verdicts import FAULTS, PARTS
from tests.models.diagnosis.axis import BEARING, baseline_of, strokes_in, surveyed, verdicts


@pytest.fixture(scope="module")
def judge_of():
    model = load_model(SHIPPED_MODEL)
    network = load_network(model, "cpu")
    return lambda orders, healthy=(): Judge(
        model, network, Mechanics(orders), baseline_of(read(*healthy), orders) if healthy else None
    )


def read(*recordings):
    source = ReplaySource(recordings, "x")
    source.open()
    return strokes_in(source.blocks())


def named(judge, recordings):
    return [(each.label, set(verdicts(judge, read(each)))) for each in recordings]


def test_hit_is_named_from_its_healthy_bearing_even_with_the_rpm_off(data, judge_of):
    recordings = read_manifest(data / "hit" / "manifest.csv")
    healthy = [each for each in recordings if each.label == "healthy"]
    judge = judge_of(BEARING, [replace(each, end_s=2.5) for each in healthy])
    tried = [replace(each, start_s=2.5) for each in healthy]
    faulty = [each for each in recordings if each not in healthy]
    tried += [
        replace(each, rpm=each.rpm * (1, 0.94, 1.06)[i // 3 % 3]) for i, each in enumerate(faulty)
    ]
    assert named(judge, tried) == [(each.label, {each.label}) for each in tried]


def test_cwru_faults_are_never_healthy_and_mostly_named(data, judge_of):
    recordings = [r for r in read_manifest(data / "cwru" / "manifest.csv") if r.load == "2"]
    judge = judge_of(BEARING, [each for each in recordings if each.label == "healthy"])
    found = named(judge, [replace(r, end_s=5) for r in recordings if r.label != "healthy"])
    assert all("healthy" not in verdicts for _, verdicts in found)
    assert sum(verdicts == {label} for label, verdicts in found) >= 10
    assert sum(bool(verdicts & set(PARTS) - {label}) for label, verdicts in found) == 0


def test_the_ims_failure_is_named_from_its_onset_and_not_before(data, judge_of):
    snapshots = {int(r.path.stem): r for r in read_manifest(data / "ims" / "manifest.csv")}
    judge = judge_of(Orders(7.09, 8.91, 4.2), [snapshots[n] for n in range(0, 101, 5)])
    assert not set(verdicts(judge, read(*(snapshots[n] for n in range(110, 531, 20))))) & set(
        FAULTS
    )
    assert set(verdicts(judge, read(*(snapshots[n] for n in (540, 545, 550, 975))))) == {
        "outer_race"
    }


def test_mfpt_is_named_with_no_commissioning(data, judge_of):
    recordings = read_manifest(data / "mfpt" / "manifest.csv")
    found = named(judge_of(Orders(3.245, 4.755, 2.556)), recordings)
    assert found == [(each.label, {each.label}) for each in recordings]


def test_with_no_bearing_real_faults_are_refused_and_healthy_bearings_learnt(data):
    for each in read_manifest(data / "hit" / "manifest.csv"):
        if each.label == "healthy":
            assert surveyed(read(each), None).finish()
        else:
            with pytest.raises(ModelError, match="could be damage"):
                surveyed(read(each), None).finish()
    for name in ("ims", "ims_survivor"):
        assert surveyed(read(*read_manifest(data / name / "manifest.csv")[:11]), None).finish()


def faint_hit(data, name, gain_db):
    """That fault in the second half of its speed's healthy run, and the first half."""
    recordings = {each.path.stem: each for each in read_manifest(data / "hit" / "manifest.csv")}
    rpm = recordings[name].rpm
    [healthy] = [each for each in recordings.values() if (each.label, each.rpm) == ("healthy", rpm)]
    [running], [fault] = read(replace(healthy, start_s=2.5)), read(recordings[name])
    added = fault.raw_g[: len(running.raw_g)]
    added = added * running.raw_g.std() / added.std() * 10 ** (gain_db / 20)
    block = Block(0, running.raw_rate_hz, {"x": Track(running.raw_g + added)}, rpm=rpm)
    return strokes_in([block]), [replace(healthy, end_s=2.5)]


@pytest.mark.parametrize("gain_db", [0, -9])
def test_faint_impacts_are_named_beside_their_own_clearer_swell(data, judge_of, gain_db):
    strokes, healthy = faint_hit(data, "IR8_600", gain_db)
    assert verdicts(judge_of(BEARING, healthy), strokes) == ["inner_race"]


@pytest.mark.parametrize(
    ("name", "gain_db"), [("IR8_600", 0), ("IR8_1200", -10), ("OR5_1200", -4), ("OR5_1200", 2)]
)
def test_the_swell_of_an_undescribed_bearing_is_not_blamed_on_another_component(
    data, judge_of, name, gain_db
):
    [stroke], healthy = faint_hit(data, name, gain_db)
    [sign] = judge_of(None, healthy).judge(stroke).signs
    assert "bearing" in sign.candidates


@pytest.mark.parametrize("name", ["pump_x", "pump_z"])
def test_healthy_pumps_that_draw_lines_are_learnt_and_their_fault_raised(data, judge_of, name):
    recordings, orders = read_manifest(data / name / "manifest.csv"), Orders(2.62, 4.38, 1.863)
    healthy = [each for each in recordings if each.label == "healthy"]
    assert set(verdicts(judge_of(orders), read(*healthy))) == {"unknown"}
    found = named(judge_of(orders, healthy[:3]), recordings)
    assert found == [(each.label, {each.label}) for each in recordings]


@pytest.mark.parametrize("rpms", [(600, 1200), (900,)])
def test_the_printers_axis_is_healthy_at_all_its_speeds(data, judge_of, rpms):
    recordings = read_manifest(data / "printer" / "manifest.csv")
    judge = judge_of(None, [each for each in recordings if each.rpm in rpms])
    assert set(verdicts(judge, read(*recordings))) == {"healthy"}


def test_a_fault_that_rings_at_20_khz_is_named(data, judge_of):
    recordings = read_manifest(data / "kau" / "manifest.csv")
    assert verdicts(judge_of(Orders(4.442, 6.558, 2.504)), read(*recordings)) == ["inner_race"]


@pytest.mark.parametrize("name", ["IR_014_0hp", "B_021_0hp"])
def test_with_no_baseline_an_unclear_fault_is_neither_healthy_nor_named(data, judge_of, name):
    [recording] = [
        each for each in read_manifest(data / "cwru48k" / "manifest.csv") if each.path.stem == name
    ]
    assert verdicts(judge_of(BEARING), read(recording)) == ["unknown"]


def test_a_loud_ball_fault_that_draws_the_inner_races_comb_is_not_named_for_it(data, judge_of):
    healthy = [r for r in read_manifest(data / "cwru" / "manifest.csv") if r.label == "healthy"]
    balls = [r for r in read_manifest(data / "cwru48k" / "manifest.csv") if r.label == "ball"]
    found = set(verdicts(judge_of(BEARING, [r for r in healthy if r.load == "2"]), read(*balls)))
    assert found and found.isdisjoint({"inner_race", "outer_race", "healthy"})
