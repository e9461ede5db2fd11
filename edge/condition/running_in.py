"""A new bearing gets quieter as it runs in. Left where it was, its baseline would be deaf."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from edge.condition.clocks import DAY_S

# After this, an axis that is quieter has some other cause, which may come back.
_LASTS_S = 90 * DAY_S
_MOST_DB = 15.0
# The baseline stays this far over the loudest of so many test strokes.
_STROKES, _MARGIN_DB = 4, 1.5
_STEP_DB = 0.5


class RunningIn(BaseModel):
    began_s: float | None = None
    # For each band, how far the baseline has been lowered, and the last strokes' levels over it
    # as it was learnt.
    quieter_db: list[float] = []
    recent_db: list[list[float]] = []

    def add(self, levels_db: Sequence[float], now_s: float) -> None:
        """Of a test stroke with no damage, over the lowered baseline."""
        self.began_s = min(self.began_s or now_s, now_s)
        if now_s - self.began_s > _LASTS_S:
            return
        if len(levels_db) != len(self.quieter_db):
            # The first stroke, or one from a device with another rate.
            self.quieter_db = [*self.quieter_db, *[0.0] * len(levels_db)][: len(levels_db)]
            self.recent_db = []
        over_db = np.subtract(levels_db, self.quieter_db).round(2).tolist()
        self.recent_db = [*self.recent_db, over_db][-_STROKES:]
        if len(self.recent_db) == _STROKES:
            room_db = (-np.max(self.recent_db, axis=0) - _MARGIN_DB) // _STEP_DB * _STEP_DB
            self.quieter_db = room_db.clip(self.quieter_db, _MOST_DB).tolist()
