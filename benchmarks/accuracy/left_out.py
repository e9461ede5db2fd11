"""The two depths that real recordings set, chosen anew with each rig left out in turn."""

from collections.abc import Iterator
from unittest.mock import patch

import numpy as np

from benchmarks.accuracy.real import ORDERS, healthy_runs
from benchmarks.accuracy.trial import Judges, Row, manifest, strokes_of, wrong
from models import thresholds as limit
from models.verdicts import FAULTS, PARTS

_RIGS = ("hit", "cwru", "ims", "mfpt", "kau", "pump", "printer")
_DEPTHS = (0.03, 0.04, 0.05, 0.06, 0.065, 0.07, 0.08)


def _cases(judges: Judges, commissioned: bool):
    """The rig, its judge, and each recording's label and strokes."""
    for name, orders in ORDERS.items():
        learnt = healthy_runs().get(name.removesuffix("48k"))
        if learnt or not commissioned:
            judge = (
                judges.commissioned(learnt[0], orders)
                if commissioned
                else judges.uncommissioned(orders)
            )
            labelled = [each for each in manifest(name) if each.label]
            # Of a long run, an even sample.
            labelled = labelled[:: 1 + len(labelled) // 50]
            rig = next(each for each in _RIGS if name.startswith(each))
            yield rig, judge, [(each.label, strokes_of(each)) for each in labelled]


def _tally(judge, recordings) -> np.ndarray:
    """Parts named right, parts there are, and mistakes: a wrong part or a false alarm."""
    rows = []
    for label, strokes in recordings:
        verdicts = {judge.judge(stroke).verdict for stroke in strokes}
        false = label == "healthy" and not verdicts.isdisjoint(FAULTS)
        named = label in PARTS
        rows.append(
            (named and verdicts == {label}, named, false or (named and wrong(label, verdicts)))
        )
    return np.sum(rows, axis=0)


def left_out(judges: Judges) -> Iterator[Row]:
    for words, commissioned in (("With a baseline", True), ("With none", False)):
        cases = list(_cases(judges, commissioned))
        table = {rig: np.zeros((len(_DEPTHS), 3), int) for rig, *_ in cases}
        for row, depth in enumerate(_DEPTHS):
            with patch.multiple(limit, DEPTHS=(limit.DEPTHS[0], depth), DEPTH_NO_BASELINE=depth):
                for rig, judge, recordings in cases:
                    table[rig][row] += _tally(judge, recordings)
        for rig, own in table.items():
            # The least depth at which the other rigs give no mistake.
            row = int((sum(table.values()) - own)[:, 2].argmin())
            named, parts, mistakes = own[row]
            figures = f"{_DEPTHS[row]:.1%}; {named} of {parts} named, {mistakes} mistakes"
            yield f"{words}, `{rig}` left out", figures
