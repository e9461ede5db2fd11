import re
from pathlib import Path

import pytest

from edge.sentences import SENTENCES
from models import reasons

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_table_of_reasons_is_the_codes_and_gives_a_remedy_for_each():
    page = (ROOT / "docs/reasons.md").read_text()
    rows = {code: row for code, *row in re.findall(r"^\| `(\w+)` \| (.+) \| (.+) \|$", page, re.M)}
    for reason, text in SENTENCES.items():
        cause, _, remedy = re.sub(r"\{[^}]*\}", "…", text).partition("; ")
        listed_cause, listed_remedy = rows.pop(reason.code)
        assert (listed_cause, listed_remedy) == (cause, remedy or listed_remedy)
    assert rows == {}


def test_every_reason_has_a_sentence():
    values = [value for name, value in vars(reasons).items() if name.isupper()]
    every = [r for each in values for r in (each.values() if isinstance(each, dict) else [each])]
    assert sorted(each.code for each in every) == sorted(each.code for each in SENTENCES)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[2:] if f"docs/{page.name}" not in readme] == []


def test_the_architecture_page_names_only_files_that_exist():
    page = (ROOT / "docs/architecture.md").read_text()
    paths = re.findall(r"`((?:edge|models|drivers|tests)/[\w/.]+)`", page)
    assert paths and [path for path in paths if not (ROOT / path).exists()] == []


def test_the_way_from_an_alarm_to_a_repair_needs_no_signal_processing():
    for name in ("alarm.md", "reasons.md", "commissioning.md", "install.md"):
        assert not re.search(r"\bcombs?\b|whiten|envelope", (ROOT / "docs" / name).read_text()), (
            name
        )
