"""Reaching a running daemon on this machine, through the socket in its state directory."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

from daemon.common.answers import Answer
from daemon.common.errors import Refusal

SOCKET = "control.sock"
_SECONDS = 120  # for an answer; a large import on an SD card is slow


class NoPermission(Refusal):
    """This user may not use the socket."""


@contextmanager
def short_path(path: Path) -> Iterator[str]:
    """A socket's address has at most 107 bytes, and a state directory may lie deeper than that."""
    folder = os.open(path.parent, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


def send_command(directory: Path, verb: str, arguments: dict[str, Any], seconds: float = _SECONDS) -> Answer:
    payload = json.dumps(arguments).encode()
    return json.loads(ask_running_daemon(directory, "POST", f"/api/cmd/{verb}", payload, seconds))


def ask_running_daemon(
    directory: Path, method: str, path: str, body: bytes | None = None, seconds: float = _SECONDS
) -> bytes:
    if (content := ask_daemon(directory, method, path, body, seconds)) is None:
        raise Refusal("the daemon has just exited: try again")
    return content


def ask_daemon(
    directory: Path, method: str, path: str, body: bytes | None = None, seconds: float = _SECONDS
) -> bytes | None:
    """None where no daemon is listening."""
    file = directory / SOCKET
    with closing(HTTPConnection("localhost")) as connection:
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.settimeout(seconds)
        try:
            with short_path(file) as address:
                connection.sock.connect(address)
        except PermissionError:
            raise NoPermission(f"no permission to reach {file}: join the otp group, or use sudo") from None
        except OSError:
            return None
        try:
            connection.request(method, path, body)
            content = (response := connection.getresponse()).read()
        except (OSError, HTTPException) as error:
            raise Refusal(f"the daemon did not answer: {error}") from None
    if response.status != 200:
        refused = content.startswith(b"{")
        raise Refusal(json.loads(content)["error"] if refused else f"the daemon failed: {response.reason}")
    return content
