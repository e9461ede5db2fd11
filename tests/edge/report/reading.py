"""Running the command, and reading what it wrote."""

import base64
import csv
import html
import json
import re
import zlib

from edge.cli.app import app


def feedmon(*arguments):
    app([str(argument) for argument in arguments], standalone_mode=False)


def words(path):
    body = path.read_text().split("<body>")[1].split("<footer>")[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def unpacked(packed):
    return json.loads(zlib.decompress(base64.b64decode(packed)))


def charts(path):
    """The last of each title."""
    packed = re.findall(r'data-chart="([^"]*)"', path.read_text())
    return {chart["title"]: chart for chart in map(unpacked, packed)}


def labels(chart):
    return {layer["label"] for layer in chart["layers"]}


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
