"""`otp halt`. It must be quick, and must work when the config has since been changed or broken."""

import json
import os
from pathlib import Path
from typing import Any

from daemon.config.file import read_config, resolved
from daemon.errors import Refusal
from hw.base.link import halt_once
from hw.create.driver import Create
from hw.devices import DeviceError
from hw.pioneer.driver import Pioneer


def halt(path: Path | None) -> bool:
    note = _note_file()
    if note and note.exists():
        body = json.loads(note.read_text())
    else:
        file = read_config(path)
        body = {"port": "/dev/ttyUSB0", **file.table.get("body", {})}
        body["port"] = body["port"] if "://" in body["port"] else str(resolved(file.folder, body["port"]))
    driver = {"pioneer": Pioneer, "create2": Create}.get(str(body.get("kind")).strip().lower())
    try:
        if driver:
            halt_once(driver(body.get("baud")), body["port"])
    except DeviceError as error:
        raise Refusal(str(error)) from None
    return driver is not None


def leave_note(body: dict[str, Any]) -> None:
    """Under systemd, the daemon says which base it drives to the `otp halt` that follows it."""
    if note := _note_file():
        note.write_text(json.dumps(body))


def _note_file() -> Path | None:
    folder = os.environ.get("RUNTIME_DIRECTORY")
    return Path(folder, "base.json") if folder else None
