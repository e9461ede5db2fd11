from drivers.files.recording import Recording
from drivers.files.writer import SUFFIX, RecordingWriter
from edge.commissioning.run import commission_axes
from edge.judges import commissioning_path
from tests.edge.broker import wait_for
from tests.edge.service.rig import Machine, changes, moves


def test_a_new_commissioning_is_taken_up_and_clears_no_alarm(broker, mes, tmp_path):
    machine = Machine(tmp_path, broker.url, commissioned=False)
    healthy = tmp_path / f"healthy{SUFFIX}"
    with RecordingWriter(healthy) as writer:
        for block in moves(6):
            writer.write(block)
    with machine.running():
        machine.play(moves(6, "outer_race"))
        options = {"add": False, "accepted": (), "seconds": 0}
        commission_axes(machine.config, {"x": [Recording(healthy)]}, **options)
        assert mes.wait("state", commissioned=True)["state"] == "outer_race"

        commissioning_path(machine.config, "x").write_bytes(b"damaged")
        wait_for(lambda: "keeps its earlier commissioning" in str(mes.payloads("status")))
        machine.play(moves(6, "inner_race"))
    (commissioning,) = machine.stored("commissionings", "x")
    assert mes.wait("event", to="outer_race")["baseline"] is None
    assert mes.wait("event", kind="finding")["baseline"] == commissioning.baseline
    assert "unknown" not in [to for _, to in changes(machine.stored("events"))]
    assert len(machine.stored("strokes")) == 12
