"""A plant that is told things by hand, on a clock that moves only when asked."""

from benchmarks.plant import heading
from edge.console.log import Log
from edge.console.rows import rows_of
from edge.console.screen import Screen
from edge.subscriber.heard import Heard
from edge.subscriber.plant import Now, Plant
from edge.subscriber.subscription import ConnectionChange
from edge.summary import SummaryMessage
from edge.text import moment
from tests.edge import made

START_S = made.TIME.timestamp()


class ToldPlant:
    def __init__(self):
        self.plant, self.log = Plant(), Log()
        self.screen = Screen("feedmon", "waiting")
        self.elapsed_s = 0

    @property
    def now(self):
        return Now(START_S + self.elapsed_s, self.elapsed_s)

    def hear(self, topic, payload, retained=False):
        heard = Heard.parse("feedmon", f"feedmon/{topic}", payload, retained)
        self.plant.take(heard, self.now)
        return self.log.take(heard, self.now.wall_s)

    def send(self, make, name, retained=False, **fields):
        message = make(**heading(name) | {"time": moment(self.now.wall_s)} | fields)
        return self.hear(f"{name}/{message.leaf}", message.payload().encode(), retained)

    def state(self, axis, state="healthy", **fields):
        self.send(made.state, axis, state=state, **fields)

    def status(self, machine, **fields):
        self.send(made.status, machine, **fields)

    def levels(self, axis, *outer_db):
        curves = {"times": list(range(len(outer_db))), "values": {"outer_db": outer_db}}
        summary = SummaryMessage(**vars(made.state()), curves=curves)
        self.hear(f"{axis}/summary", summary.payload().encode())

    def reconnect(self):
        for up in (False, True):
            self.plant.take(ConnectionChange(up), self.now)

    @property
    def rows(self):
        return rows_of(self.plant, self.now)

    @property
    def states(self):
        return [row.state for row in self.rows]

    def draw(self, width=80, height=24):
        return self.screen.draw(self.plant, self.log, self.now, width, height).plain
