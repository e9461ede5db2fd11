from importlib.resources import files

import pytest
from pydantic import ValidationError

from edge.messages import StateMessage
from edge.schemas import MESSAGES, schema_text
from tests.edge import made


@pytest.mark.parametrize("leaf", MESSAGES)
def test_the_shipped_schemas_are_those_of_the_types(leaf):
    shipped = (files("edge.schemas") / f"{leaf}.json").read_text(encoding="utf-8")
    assert shipped == schema_text(leaf), "run: python -m edge.schemas"


@pytest.mark.parametrize("make", [made.status, made.state, made.stroke, made.event])
def test_a_message_is_the_same_once_sent_and_parsed(make):
    message = make()
    parsed = MESSAGES[message.leaf].model_validate_json(message.payload())
    assert (parsed, parsed.payload()) == (message, message.payload())
    assert made.sent(message)["schema"] == 1


def test_an_earlier_releases_alarm_reads_as_findings_that_keep_their_ids():
    first, later = (made.state(state="compound", severity="severe", seq=n) for n in (3, 4))
    assert [(each.component, each.part, each.severity) for each in first.findings] == [
        ("bearing", "inner_race", "severe"),
        ("bearing", "outer_race", "severe"),
    ]
    assert [each.id for each in first.findings] == [each.id for each in later.findings]


def test_a_newer_releases_alarm_is_not_dropped_for_a_name_or_field_that_is_new():
    sent = made.sent(made.state(state="abnormal"))
    sent |= {"component": "gearbox", "candidates": ["gearbox", "nut"], "mood": "grim"}
    parsed = StateMessage.model_validate(sent)
    assert (parsed.state, parsed.component, parsed.candidates) == ("abnormal", None, ["nut"])


def test_an_event_whose_ends_do_not_fit_its_kind_is_refused():
    with pytest.raises(ValidationError, match="does not fit"):
        made.event(kind="ack")
