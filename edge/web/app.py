"""The page's routes. All of them only read."""

import io
import ipaddress
from collections.abc import Collection
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request, send_file

from edge.condition.clocks import Calendar
from edge.report.content import AxisReport, Report
from edge.report.page import helpers, repair_page
from edge.report.shell.html import render
from edge.report.shell.scripts import chart_scripts
from edge.report.views import view_of
from edge.subscriber.heard import excerpt
from edge.subscriber.plant import AxisKey, present
from edge.web.cards import Cards
from edge.web.fleet import ORDERS, FleetRow, fleet_csv, fleet_rows
from edge.web.plant import ServedPlant

_HEADERS = {
    # The rest of the policy is in the pages, where a file has it too.
    "Content-Security-Policy": "frame-ancestors 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def make_app(plant: ServedPlant, host_names: Collection[str], demo: str | None = None) -> Flask:
    app, cards, scripts = Flask(__name__), Cards(plant), chart_scripts()

    @app.before_request
    def refuse_other_names() -> Response | None:
        if _is_ours(request.host, host_names):
            return None
        text = "This page does not answer to that name. Start it with --allow-host NAME.\n"
        return Response(text, 421, mimetype="text/plain")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.get("/")
    def plant_page() -> str:
        return render("web/plant.html.jinja", demo=demo)

    @app.get("/cards")
    def changed_cards() -> dict[str, Any]:
        return cards.after(request.args.get("after", ""), present())

    @app.get("/axis")
    def axis_page() -> str:
        machine, axis = _asked_axis()
        return render("web/axis.html.jinja", machine=machine, axis=axis, demo=demo)

    @app.get("/axis-views")
    def axis_views() -> dict[str, Any]:
        """The evidence only if the browser wants it, and has another version than this."""
        key, now = _asked_axis(), present()
        axis, clock = plant.report(key, now), Calendar(now.wall_s)
        part = partial(render, "web/parts.html.jinja", axis=axis, **helpers(clock))
        views = plant.link | {
            "version": (version := _version(axis)),
            "verdict": part(part="verdict"),
        }
        if request.args.get("have", version) != version:
            query = dict(zip(("machine", "axis"), key, strict=True))
            views["evidence"] = part(part="evidence", view=view_of(axis, clock), query=query)
        return views

    @app.get("/repair")
    def last_repair() -> str:
        """With its scripts inside, so that it can be saved and sent."""
        key, now = _asked_axis(), present()
        return repair_page(Report(key[0], Calendar(now.wall_s), [plant.report(key, now)]))

    def sorted_fleet() -> tuple[list[FleetRow], str, bool]:
        order, reverse = request.args.get("sort", "condition"), request.args.get("reverse") == "1"
        if order not in ORDERS:
            abort(400, f"sort must be one of: {', '.join(ORDERS)}")
        return fleet_rows(plant.axes(present()), order, reverse), order, reverse

    @app.get("/fleet")
    def fleet_page() -> str:
        rows, order, reverse = sorted_fleet()
        shared = plant.link | helpers(Calendar(present().wall_s))
        sorting = {"orders": ORDERS, "order": order, "reverse": reverse}
        return render("web/fleet.html.jinja", rows=rows, **sorting, **shared)

    @app.get("/fleet.csv")
    def fleet_sheet() -> Response:
        sheet = io.BytesIO(fleet_csv(sorted_fleet()[0]))
        return send_file(sheet, "text/csv", as_attachment=True, download_name="fleet.csv")

    @app.get("/scripts/<name>")
    def script(name: str) -> Response:
        return send_file(scripts[name]) if name in scripts else abort(404)

    return app


def _asked_axis() -> AxisKey:
    return excerpt(request.args.get("machine", "")), excerpt(request.args.get("axis", ""))


def _is_ours(host: str, names: Collection[str]) -> bool:
    """Another site could point its own name at this PC, and so read the page. Not an address."""
    try:
        name = (urlsplit(f"//{host}").hostname or "").removesuffix(".")
        return name == "localhost" or name in names or bool(ipaddress.ip_address(name))
    except ValueError:
        return False


def _version(axis: AxisReport) -> str:
    """It changes when the evidence does."""
    if not (summary := axis.summary):
        return "0"
    findings = [(each.id, each.severity, each.name) for each in summary.findings]
    strokes = [each.stroke.time for each in summary.strokes], [each.time for each in axis.kept]
    newest = summary.curves.times[-1:], summary.events[-1:], summary.baselines[-1:]
    return f"{hash(repr((findings, strokes, newest, summary.commissioned))):x}"
