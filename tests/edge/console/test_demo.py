import os
import re
import signal
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.edge.broker import wait_for
from tests.edge.console.command import Command


def test_piped_the_demo_shows_health_then_an_alarm_and_ends_by_itself(tmp_path):
    with Command("demo", TMPDIR=str(tmp_path)) as demo:
        assert demo.status() == 0
    changes = re.findall(r"STATE (\w+ -> \w+)", demo.text)
    assert changes == ["unknown -> healthy", "healthy -> outer_race"]
    assert "\x1b" not in demo.text
    assert "not heard" not in demo.text
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_demo_with_nothing_left_behind(tmp_path, number):
    with Command("demo", terminal=True, TMPDIR=str(tmp_path)) as demo:
        demo.see("demo/x")
        os.killpg(demo.process.pid, number)
        assert demo.status() == 0
    assert "Traceback" not in demo.text
    assert not list(tmp_path.iterdir())


def test_the_demo_serves_its_page(tmp_path):
    with Command("demo", "--web", "--port", "0", TMPDIR=str(tmp_path)) as demo:
        demo.see("demo/x")
        url = re.search(r"http://\S+", demo.text)[0] + "axis-views?machine=demo&axis=x"
        opener = build_opener(ProxyHandler({}))

        def verdict():
            with opener.open(url) as answer:
                return answer.read()

        wait_for(lambda: b"a simulated axis" in verdict())
        assert b"not heard" not in verdict()
        with opener.open(url.replace("axis-views", "axis")) as answer:
            assert b"This is a demo" in answer.read()
        demo.process.terminate()
        assert demo.status() == 0
    assert not list(tmp_path.iterdir())
