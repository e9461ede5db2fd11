"""The report, and the page of a repair: each one file that needs nothing else."""

import base64
import hashlib
from typing import Any

from markupsafe import Markup

from edge.condition import words
from edge.condition.clocks import Clock
from edge.report import story
from edge.report.content import Report
from edge.report.repair import repair_charts
from edge.report.shell.html import render
from edge.report.shell.scripts import chart_scripts
from edge.report.views import view_of


def helpers(clock: Clock) -> dict[str, Any]:
    """What report/axis.html.jinja needs."""
    return {"clock": clock, "words": words, "story": story}


def report_page(report: Report) -> str:
    axes = sorted(report.axes, key=lambda axis: axis.condition.rank)
    sections = [(axis, view_of(axis, report.clock)) for axis in axes]
    drawn = any(view.trends or view.strokes for _, view in sections)
    return _page("report/page.html.jinja", report, sections, drawn)


def repair_page(report: Report) -> str:
    """Of the axes that have had one."""
    axes = [axis for axis in report.axes if axis.summary and axis.summary.repairs]
    sections = [(axis, repair_charts(axis, report.clock)) for axis in axes]
    return _page("report/repair.html.jinja", report, sections, any(c for _, c in sections))


def _page(template: str, report: Report, sections: object, drawn: bool) -> str:
    scripts = [file.read_text(encoding="utf-8") for file in chart_scripts().values()] * drawn
    digests = (base64.b64encode(hashlib.sha256(each.encode()).digest()) for each in scripts)
    return render(
        template,
        machine=report.machine,
        sections=sections,
        scripts=[Markup(script) for script in scripts],
        # The browser runs these and no others.
        script_sources=" ".join(f"'sha256-{digest.decode()}'" for digest in digests) or "'none'",
        **helpers(report.clock),
    )
