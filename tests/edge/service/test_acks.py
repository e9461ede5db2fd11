import pytest
from typer.testing import CliRunner

from edge.cli.app import app
from edge.errors import UsageError
from edge.history.acks import waiting_files
from tests.edge.broker import wait_for
from tests.edge.service.rig import Machine, changes, moves


def ack(machine, *options):
    arguments = ["ack", "--config", str(machine.path), *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).output


def test_the_mes_sees_who_saw_the_alarm_and_it_stays_raised(machine, mes):
    note = 'Lager "prüfen"\n<b>=1+1</b>'
    with machine.running():
        machine.play(moves(6, "outer_race"))
        mes.wait("state", state="outer_race")
        assert "stays raised" in ack(machine, "--by", "Ana", "--note", note)
        event = mes.wait("event", kind="ack")
    assert (event["from"], event["to"]) == ("outer_race", "acknowledged")
    assert (event["ack"]["by"], event["ack"]["note"]) == ("Ana", note)
    machine.replay(moves(2))
    state = machine.stored("states")["x"]
    assert (state["state"], state["ack"]) == ("outer_race", event["ack"])


@pytest.mark.parametrize(
    ("option", "word"), [("--repaired", "repaired"), ("--dismiss", "dismissed")]
)
def test_ending_an_alarm_makes_the_state_unknown_until_strokes_show_more(
    machine, mes, option, word
):
    with machine.running():
        machine.play(moves(6, "outer_race"))
        mes.wait("state", state="outer_race")
        ack(machine, option)
        wait_for(lambda: mes.payloads("state")[-1]["state"] == "unknown")
        assert mes.payloads("state")[-1]["ack"]["action"] == word
        machine.play(moves(6))
        assert mes.wait("state", state="healthy")["ack"] is None
    events = machine.stored("events")
    assert changes(events, "ack") == [("outer_race", word)]
    assert changes(events)[1:] == [("outer_race", "unknown"), ("unknown", "healthy")]


def test_acknowledgements_wait_for_a_stopped_daemon_and_count_once(machine):
    machine.replay(moves(6, "outer_race"))
    assert "when it next runs" in ack(machine)
    ack(machine, "--repaired")
    assert machine.stored("states")["x"]["state"] == "unknown"
    assert len(changes(machine.stored("events"), "ack")) == 2
    with pytest.raises(UsageError, match="no alarm"):
        ack(machine, "--dismiss")
    files = {path: path.read_bytes() for path in waiting_files(machine.state_dir)}
    machine.replay(moves(6, "outer_race"))
    assert not waiting_files(machine.state_dir)
    # As after a crash between storing the events and deleting the files.
    for path, content in files.items():
        path.write_bytes(content)
    machine.replay()
    events = machine.stored("events")
    assert [to for _, to in changes(events, "ack")] == ["acknowledged", "repaired"]
    assert [to for _, to in changes(events)] == ["outer_race", "unknown", "outer_race"]


def test_an_acknowledgement_does_not_end_a_finding_that_nobody_saw(machine):
    machine.replay(moves(6, "outer_race"))
    ack(machine, "--dismiss")
    (path,) = waiting_files(machine.state_dir)
    late = path.rename(path.with_name("late"))
    machine.replay(moves(6, "inner_race"))
    late.rename(path)
    machine.replay()
    (finding,) = machine.stored("states")["x"]["findings"]
    assert (finding["part"], finding["ack"]) == ("inner_race", None)


def test_a_nut_that_fails_after_an_acknowledged_bearing_is_told_and_ended_by_itself(
    tmp_path, broker, mes
):
    machine = Machine(tmp_path, broker.url, axis="nut = { order = 12.76 }")
    machine.replay(moves(6, "outer_race", fault_db=-6))
    ack(machine, "--note", "Bearing ordered")
    machine.replay(moves(6, "nut", fault_db=6))
    added = mes.wait("event", kind="finding")
    assert (added["component"], added["finding"]["ack"]) == ("nut", None)
    assert (machine.state_dir / added["capture"]).exists()
    state = machine.stored("states")["x"]
    notes = {each["component"]: each["ack"] and each["ack"]["note"] for each in state["findings"]}
    assert (notes, state["ack"]) == ({"bearing": "Bearing ordered", "nut": None}, None)

    with pytest.raises(UsageError, match=rf"one of .*{added['finding']['id']} \(nut\)"):
        ack(machine, "--finding", "guide")
    assert "outer_race stays as it was" in ack(machine, "--finding", "Nut", "--repaired")
    machine.replay()
    state = machine.stored("states")["x"]
    assert (state["state"], state["ack"]["note"]) == ("outer_race", "Bearing ordered")
    assert mes.wait("event", to="repaired")["finding"]["id"] == added["finding"]["id"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "no alarm"),
        (["--repaired", "--dismiss"], "one or the other"),
        (["--axis", "q"], "no axis 'q'"),
        (["--note", "x" * 5000], "shorten"),
    ],
)
def test_a_senseless_acknowledgement_is_refused_and_leaves_nothing(machine, options, words):
    with pytest.raises(UsageError, match=words):
        ack(machine, *options)
    assert [path.name for path in machine.state_dir.iterdir()] == ["commissioning"]
