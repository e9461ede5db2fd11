"""Templates into one HTML file that needs nothing else."""

import re
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from edge import __version__
from edge.errors import UsageError
from models.files import replacing

_templates = Environment(
    loader=PackageLoader("edge", ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def _coded(text: str) -> Markup:
    """With the commands between backticks set as such."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


_templates.filters["coded"] = _coded


def check_page_path(path: Path) -> None:
    """Call it before the work. A slip must not put the page in place of a recording."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise UsageError(f"{path} cannot be the page: name a file that ends in .html")


def render(template: str, **values: object) -> str:
    """`template` is a path under edge/."""
    return _templates.get_template(template).render(version=__version__, **values)


def write_page(path: Path, page: str) -> None:
    with replacing(path) as partial:
        # A file name need not be valid Unicode.
        partial.write_text(page, encoding="utf-8", errors="replace")
