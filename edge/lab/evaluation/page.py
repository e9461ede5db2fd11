"""The evaluation page: the tables, learning curves, confusion matrices, t-SNE and heat maps."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from markupsafe import Markup
from matplotlib import ticker
from matplotlib.figure import Figure

from edge.lab.evaluation import tables
from edge.lab.evaluation.study import Evaluation
from edge.report.shell.figures import INK, is_narrow, picture
from edge.report.shell.html import render, write_page
from models.evaluation.insight import stage_maps, tsne
from models.evaluation.results import Budget, Exhibit
from models.evaluation.scores import Score
from models.stroke import Samples

# More would only slow t-SNE and lengthen the page.
MAX_POINTS, MAX_HEAT_MAPS = 1200, 12
TRAINING, VALIDATION = "#2b6cb0", "#c05621"


def write_evaluation(
    path: Path, manifest: Path, evaluation: Evaluation, exhibit: Exhibit | None
) -> None:
    readers = [
        (tables.name(score), tables.by_class(score), _confusion(score))
        for score in tables.clean_scores(evaluation)
    ]
    curves = None
    if evaluation.trainings:
        curves = picture(partial(_draw_curves, evaluation.trainings), 3.4, "Learning curves")
    page = render(
        "lab/evaluation/page.html.jinja",
        manifest=str(manifest),
        evaluation=evaluation,
        facts=tables.facts(evaluation),
        summaries=tables.summaries(evaluation),
        readers=readers,
        curves=curves,
        fold=exhibit and exhibit.fold,
        scatter=exhibit and _scatter(exhibit),
        heat_maps=exhibit and _heat_maps(exhibit),
    )
    write_page(path, page)


def _draw_curves(runs: Sequence[Budget], figure: Figure) -> None:
    loss, accuracy = figure.subplots(*((2, 1) if is_narrow(figure) else (1, 2)), sharex=True)
    alpha = max(0.25, len(runs) ** -0.5)
    for run in runs:
        epochs = range(1, len(run.epochs) + 1)
        for axes, name in ((loss, "loss"), (accuracy, "accuracy")):
            for colour, prefix in ((TRAINING, ""), (VALIDATION, "validation_")):
                values = [getattr(epoch, prefix + name) for epoch in run.epochs]
                axes.plot(epochs, values, color=colour, alpha=alpha, linewidth=1)
            axes.plot(run.best_epoch, values[run.best_epoch - 1], "o", color=INK, markersize=3)
    loss.set(title="Loss", yscale="log", xlabel="epoch")
    loss.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 3)))
    loss.yaxis.set_major_formatter("{x:g}")
    loss.yaxis.set_minor_formatter(ticker.NullFormatter())
    accuracy.set(title="Accuracy", xlabel="epoch")
    accuracy.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    accuracy.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    accuracy.legend(accuracy.lines[:3], ["training", "validation", "kept"], loc="lower right")


def _confusion(score: Score) -> Markup:
    truths, saids = list(score.confusion), list(next(iter(score.confusion.values())))
    counts = np.array([list(row.values()) for row in score.confusion.values()])
    shares = counts / counts.sum(axis=1, keepdims=True)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.pcolormesh(range(len(saids)), range(len(truths)), shares, cmap="Blues", vmin=0, vmax=1)
        axes.set_xticks(range(len(saids)), saids, rotation=40, ha="right")
        axes.set_yticks(range(len(truths)), truths)
        axes.set(xlabel="said", ylabel="truth", ylim=(len(truths) - 0.5, -0.5))
        size = 7 if is_narrow(figure) else 10
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.6 else INK
            count = str(counts[row, column])
            axes.text(column, row, count, ha="center", va="center", color=colour, size=size)

    return picture(draw, min(12, 1.4 + 0.35 * len(truths)), "Confusion matrix")


def _scatter(exhibit: Exhibit) -> Markup | None:
    if len(exhibit.truths) < 6:
        return None
    shown = np.random.default_rng(0).permutation(len(exhibit.truths))[:MAX_POINTS]
    (x, y), truths = tsne(exhibit.features[shown]).T, np.array(exhibit.truths)[shown]

    def draw(figure: Figure) -> None:
        axes, names = figure.subplots(), np.unique(truths).tolist()
        dots = [
            axes.scatter(
                x[truths == name], y[truths == name], 14, marker="os^Dv<>"[number % 7], alpha=0.7
            )
            for number, name in enumerate(names)
        ]
        axes.set(xticks=[], yticks=[])
        figure.legend(dots, names, loc="outside lower center", ncols=3 if is_narrow(figure) else 5)

    return picture(draw, 4.8, "t-SNE of the test windows' features")


def _heat_maps(exhibit: Exhibit) -> list[tuple[str, Markup]]:
    if exhibit.model is None:
        return []
    truths = np.array(exhibit.truths)
    names = sorted(set(exhibit.truths))[:MAX_HEAT_MAPS]
    # From the middle of a class's first strokes, since a view at a stroke's end is half empty.
    members = [np.flatnonzero(truths == name) for name in names]
    inputs = exhibit.inputs[[found[min(len(found) // 2, 12)] for found in members]]
    if not (maps := stage_maps(exhibit.model, inputs)):
        return []
    return [
        (name, picture(partial(_draw_stages, inputs, maps, number), 4.6, f"Stages for {name}"))
        for number, name in enumerate(names)
    ]


def _draw_stages(inputs: Samples, maps: dict[str, Samples], number: int, figure: Figure) -> None:
    top, *rows = figure.subplots(1 + len(maps), sharex=True)
    top.plot(inputs[number], color=INK, linewidth=0.5)
    for axes, activity in zip(rows, maps.values(), strict=True):
        # One scale for all classes, so that their pictures compare.
        axes.imshow(
            activity[number],
            cmap="magma",
            vmin=0,
            vmax=np.quantile(activity, 0.995) + 1e-9,
            aspect="auto",
            interpolation="none",
            extent=(0, inputs.shape[1], 0, 1),
        )
    for axes, name in zip([top, *rows], ["input", *maps], strict=True):
        axes.set_yticks([])
        axes.set_ylabel(name, rotation=0, ha="right", va="center")
    rows[-1].set_xlabel("sample")
