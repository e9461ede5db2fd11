from pathlib import Path

from edge.schemas import MESSAGES, schema_text

for leaf in MESSAGES:
    Path(__file__).with_name(f"{leaf}.json").write_text(schema_text(leaf), encoding="utf-8")
