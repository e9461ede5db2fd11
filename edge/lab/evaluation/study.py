"""One method under one protocol, from labelled strokes to scores."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from edge.errors import UsageError
from edge.lab.progress import progress
from models.evaluation import protocols
from models.evaluation.judged import JudgeTrials
from models.evaluation.protocols import Fold, Split
from models.evaluation.results import Budget, Exhibit
from models.evaluation.scores import Score, score
from models.evaluation.supervised import Supervised
from models.inference.load import Device
from models.physics.bearing import BearingType, Orders
from models.physics.components import Mechanics
from models.stroke import RATE_HZ, WINDOW
from models.training.clips import Classes, Clip
from models.training.devices import device_name, pick_device
from models.training.recipe import Recipe
from models.verdicts import VERDICTS

SCHEMA = 1
METHODS = {
    "commissioned": "commissioned on healthy running alone",
    "shipped": "the shipped model, never commissioned",
    "model": "a given model file",
    "msfn": "MSFN, trained on the labels",
    "scalogram": "the scalogram network, trained on the labels",
    "forest": "a random forest on standard features, trained on the labels",
}
NETWORKS = ("msfn", "scalogram")
SUPERVISED = (*NETWORKS, "forest")


@dataclass(frozen=True)
class Study:
    method: str
    protocol: Literal["specimen", "random", "load", "speed"] = "specimen"
    train_on: Sequence[str] = ()
    snrs_db: Sequence[float] = ()
    seeds: Sequence[int] = (0,)
    rate_hz: float = RATE_HZ
    by_specimen: bool = False
    recipe: Recipe = Recipe()  # noqa: RUF009
    device: Device = "auto"
    orders: Orders | BearingType | None = None
    model: Path | None = None

    def __post_init__(self) -> None:
        """An option that would be ignored is refused, so that no figure is taken for another."""
        supervised = self.method in SUPERVISED
        learns = supervised or self.method == "commissioned"
        needs_labels = "needs --method msfn, scalogram or forest"
        for wrong, message in (
            (self.rate_hz != RATE_HZ and not supervised, f"--model-rate {needs_labels}"),
            (len(self.seeds) > 1 and not supervised, f"--seeds {needs_labels}"),
            (self.by_specimen and not supervised, f"--classes specimen {needs_labels}"),
            (self.protocol == "random" and not supervised, f"--protocol random {needs_labels}"),
            (
                self.recipe != Recipe(self.recipe.arch) and self.method not in NETWORKS,
                "training options such as --epochs need --method msfn or scalogram",
            ),
            (
                self.protocol != "specimen" and not learns,
                "this method learns nothing, so nothing is split: leave out --protocol",
            ),
            (
                bool(self.train_on) and self.protocol not in ("load", "speed"),
                "--train-on needs --protocol load or speed",
            ),
            (
                self.by_specimen and self.protocol == "specimen",
                "a held-out specimen cannot be named: use --protocol random, load or speed",
            ),
            (
                self.orders is None and self.method in ("commissioned", "shipped"),
                "no part can be named without the bearing: add --bearing",
            ),
        ):
            if wrong:
                raise UsageError(message)


@dataclass(frozen=True)
class Specimens:
    fold: str
    learnt: list[str]
    tested: list[str]


@dataclass(frozen=True)
class Evaluation:
    """`evaluate --json` prints this as it stands."""

    schema: int
    method: str
    method_description: str
    protocol: str
    protocol_description: str
    optimistic: bool
    rate_hz: float
    window: int
    recipe: Recipe | None
    seeds: list[int]
    device: str
    seconds: float
    folds: list[Specimens]
    scores: list[Score]
    trainings: list[Budget]


def evaluate(
    study: Study, clips: Sequence[Clip], note: Callable[[str], None]
) -> tuple[Evaluation, Exhibit | None]:
    started = time.monotonic()
    if study.method == "commissioned" and all(clip.label != "healthy" for clip in clips):
        note("There is no healthy recording to commission on, so the shipped model judges.")
        study = replace(study, method="shipped")
    split = _split(study, clips)
    learns = study.method not in ("shipped", "model")
    if not all(all(fold.tests.values()) and (fold.train or not learns) for fold in split.folds):
        raise UsageError("the recordings are too short to split: give at least 2 s a condition")
    device, meaning = pick_device(study.device), {}
    with progress("Evaluating", len(split.folds) * len(study.seeds)) as advance:
        if study.method in SUPERVISED:
            classes = Classes.of(clips, study.by_specimen)
            meaning = dict(zip(classes.names, classes.verdicts, strict=True))
            forest = study.method == "forest"
            trials = Supervised(study.recipe, forest, classes, study.rate_hz, study.snrs_db, device)
            findings = trials.run(split.folds, study.seeds, advance)
        else:
            judges = JudgeTrials(Mechanics(study.orders), study.model, study.snrs_db, study.device)
            findings = judges.run(split.folds, study.seeds[0], advance)
    if not learns:
        note("With no baseline no stroke is `healthy`. One with no fault found is scored as such.")
    trains = study.method in NETWORKS
    evaluation = Evaluation(
        SCHEMA,
        study.method,
        METHODS[study.method],
        split.protocol,
        split.description,
        split.optimistic,
        study.rate_hz,
        WINDOW,
        study.recipe if trains else None,
        list(study.seeds),
        "cpu" if study.method == "forest" else device_name(device),
        round(time.monotonic() - started, 1),
        [_specimens(fold) for fold in split.folds],
        score(findings.answers, meaning),
        findings.budgets,
    )
    return evaluation, findings.exhibit


def _split(study: Study, clips: Sequence[Clip]) -> Split:
    if study.method in ("shipped", "model"):
        description = "every recording is tested"
        if study.model:
            description += "; the figures are fair only if the model never saw these bearings"
        return Split("none", description, [Fold("all", [], {"all": list(clips)})])
    if study.protocol == "random":
        return protocols.at_random(clips, study.recipe.random_shares)
    learnt = VERDICTS if study.method in SUPERVISED else VERDICTS[:1]
    if study.protocol == "specimen":
        return protocols.by_specimen(clips, learnt)
    return protocols.by_condition(clips, study.protocol, study.train_on, learnt)


def _specimens(fold: Fold) -> Specimens:
    tested = [clip for clips in fold.tests.values() for clip in clips] or fold.train
    return Specimens(
        fold.name, *(sorted({c.specimen for c in side}) for side in (fold.train, tested))
    )
