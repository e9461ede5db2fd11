"""Axes of one name on machines of one type, through a real broker."""

from edge.config import load_config
from tests.edge import made
from tests.edge.broker import wait_for


def test_an_axis_stands_out_from_three_sisters_before_its_first_stroke(machine, mes):
    def publish(name, level_g, axis="x", **fields):
        fields = {"type": "vf2", "source": "sim"} | fields
        state = made.state(machine=name, axis=axis, level_g=level_g, **fields)
        mes.client.publish(f"feedmon/{name}/{axis}/state", state.payload(), 1, retain=True)

    def sisters(count):
        said = (each["sisters"] for each in mes.payloads("state", machine="vmc"))
        return next((each for each in said if each and each["count"] == count), None)

    text = machine.path.read_text().replace("[mqtt]", 'type = "VF-2"\n[mqtt]\nheartbeat_s = 0.2')
    machine.path.write_text(text)
    machine.config = load_config(machine.path)
    publish("lathe", 0.01, type="ST-20"), publish("a", 0.01, "y"), publish("e", 0.01, source="usb")
    publish("a", 0.010), publish("b", 0.0125)
    with machine.running():
        assert not wait_for(lambda: sisters(2))["stands_out"]
        publish("c", 0.06)
        said = wait_for(lambda: sisters(3))
        assert (said["stands_out"], said["median_g"]) == (True, 0.0125)
        assert 11 < said["above_db"] < 13
        mes.client.publish("feedmon/a/x/state", retain=True)
        mes.client.publish("feedmon/b/x/state", retain=True)
        assert wait_for(lambda: sisters(1))["median_g"] == 0.06
