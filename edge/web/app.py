"""The page's routes. All of them only read."""

import ipaddress
from collections.abc import Collection
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request, send_file

from edge.condition.clocks import Calendar
from edge.console.message import excerpt
from edge.report import words
from edge.report.content import AxisReport
from edge.report.shell.html import render
from edge.report.shell.scripts import chart_scripts
from edge.report.story import tell
from edge.report.views import view_of
from edge.web.cards import Cards
from edge.web.plant import AxisKey, HeardPlant, present
from edge.web.stored import StoredAxes

_HEADERS = {
    # The rest of the policy is in the pages, where a file has it too.
    "Content-Security-Policy": "frame-ancestors 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def make_app(plant: HeardPlant, stored: StoredAxes | None, host_names: Collection[str]) -> Flask:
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
        return render("web/plant.html.jinja")

    @app.get("/cards")
    def changed_cards() -> dict[str, Any]:
        return cards.after(request.args.get("after", ""), present())

    @app.get("/axis")
    def axis_page() -> str:
        machine, axis = _asked_axis()
        return render("web/axis.html.jinja", machine=machine, axis=axis)

    @app.get("/axis-views")
    def axis_views() -> dict[str, Any]:
        """The evidence only if the browser wants it, and has another version than this."""
        key, now = _asked_axis(), present()
        history = stored.report(key, now) if stored else None
        axis = plant.report(key, history, now)
        clock, version = Calendar(now.wall_s), _version(axis)
        part = partial(render, "web/parts.html.jinja", axis=axis, clock=clock, words=words)
        views = {"version": version, "trouble": plant.trouble}
        views["verdict"] = part(part="verdict", story=tell(axis, clock))
        if request.args.get("have", version) != version:
            view, has_history = view_of(axis, clock), bool(history and history.source)
            views["evidence"] = part(part="evidence", view=view, has_history=has_history)
        return views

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
    newest = (each[-1].time if each else 0 for each in (axis.points, axis.strokes, axis.events))
    return f"{hash((*newest, len(axis.events), axis.finding, axis.severity, axis.commissioned)):x}"
