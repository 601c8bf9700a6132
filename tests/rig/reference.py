"""The docs' tables of keys and commands, made from the model and the table themselves. `make docs` rewrites them."""

import json
from dataclasses import MISSING, fields
from pathlib import Path

from daemon.config.checking import keys, schema
from daemon.config.settings import LIVE, SETTABLE, within
from daemon.core.commands import COMMANDS

DOCS = Path(__file__).parents[2] / "docs"
MARK = "<!-- `make docs` writes the rest -->\n"


def key_rows():
    yield "| key | default | meaning | changes |\n|---|---|---|---|"
    for key, entry in keys().items():
        if "description" in entry and "$ref" not in entry:
            default = "" if entry.get("default") is None else f"`{json.dumps(entry['default'])}`"
            choices = [choice for option in entry.get("anyOf", [entry]) for choice in option.get("enum", ())]
            meaning = entry["description"] + f" One of `{'`, `'.join(map(str, choices))}`." * bool(choices)
            changes = ("set, " if within(key, SETTABLE) else "file, ") + ("live" if within(key, LIVE) else "restart")
            yield f"| `{key}` | {default} | {meaning} | {changes} |"


def command_rows():
    yield "| command | arguments | does |\n|---|---|---|"
    for verb, command in COMMANDS.items():
        required = {field.name: field.default is field.default_factory is MISSING for field in fields(command)}
        arguments = ", ".join(f"`{name}`" if needed else f"[`{name}`]" for name, needed in required.items())
        yield f"| `{verb}` | {arguments} | {command.__doc__} |"


def pages():
    for name, rows in {"config.md": key_rows(), "mqtt.md": command_rows()}.items():
        yield DOCS / name, (DOCS / name).read_text().partition(MARK)[0] + MARK + "\n".join(["", *rows, ""])
    yield DOCS / "config.schema.json", json.dumps(schema(), separators=(",", ":")) + "\n"


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text)
