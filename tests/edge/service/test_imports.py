import subprocess
import sys

RUN = """
import sys
from edge.cli.app import app
app(["run", "--config", sys.argv[1]], standalone_mode=False)
print(*sys.modules)
"""
CONFIG = """
machine.name = "m"
mqtt.url = "{url}"
[axes.x]
lead_mm = 10
bearing = "6205"
source = {{ driver = "sim", pace = 0, moves = 1 }}
"""
NOT_FOR_THE_DAEMON = ("models.training", "models.evaluation", "edge.lab", "benchmarks", "sklearn")


def test_the_daemon_imports_nothing_of_training_evaluation_or_benchmarks(broker, tmp_path):
    config = tmp_path / "feedmon.toml"
    config.write_text(CONFIG.format(url=broker.url))
    run = subprocess.run([sys.executable, "-c", RUN, config], capture_output=True, text=True)
    assert "stopped after 1 strokes" in run.stderr
    modules = run.stdout.split()
    assert "models.diagnosis.decide" in modules
    assert [name for name in modules if name.startswith(NOT_FOR_THE_DAEMON)] == []
