from edge.history.summariser import Life
from tests.edge.broker import wait_for
from tests.edge.service.rig import Machine, moves


def test_the_last_summary_has_every_stroke_though_no_event_came_with_them(machine, mes):
    machine.replay(moves(6), moves(4))
    mes.wait("status", online=False)
    summary, strokes = mes.payloads("summary")[-1], mes.payloads("stroke")
    assert summary["verdicts"] == ["healthy"] * 10
    assert [each["stroke"] for each in summary["strokes"]] == strokes[-2:]


def test_it_follows_a_test_cycle_and_is_not_repeated_with_the_heartbeat(tmp_path, broker, mes):
    with Machine(tmp_path, broker.url, mqtt="heartbeat_s = 0.1").running() as machine:
        machine.play(moves(6), moves(2))
        mes.wait("summary", verdicts=["healthy"] * 8)
        summaries, states = len(mes.payloads("summary")), len(mes.payloads("state"))
        wait_for(lambda: len(mes.payloads("state")) > states + 10)
        # The status may change once the source has fallen silent.
        assert len(mes.payloads("summary")) <= summaries + 2


def test_a_summary_that_fails_is_a_problem_and_stops_no_alarm(machine, mes, monkeypatch):
    monkeypatch.setattr(Life, "sendable", lambda _: 1 / 0)
    with machine.running():
        machine.play(moves(6, "outer_race"))
        mes.wait("state", state="outer_race")
        wait_for(lambda: "cannot be summed up" in str(mes.payloads("status")))
