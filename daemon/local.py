"""Reaching a running daemon on this machine, through the socket in its state directory."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from daemon.errors import Refusal

SOCKET = "control.sock"


@contextmanager
def short_path(path: Path) -> Iterator[str]:
    """A socket's address has at most 107 bytes, and a state directory may lie deeper than that."""
    folder = os.open(path.parent, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


def ask_daemon(directory: Path, method: str, path: str, body: bytes | None = None) -> bytes | None:
    """None where no daemon is listening."""
    with closing(HTTPConnection("localhost")) as connection:
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.settimeout(120)
        try:
            with short_path(directory / SOCKET) as address:
                connection.sock.connect(address)
        except PermissionError:
            raise Refusal(f"no permission to reach {directory / SOCKET}: join the otp group, or use sudo") from None
        except OSError:
            return None
        try:
            connection.request(method, path, body)
            content = (response := connection.getresponse()).read()
        except (OSError, HTTPException) as error:
            raise Refusal(f"the daemon did not answer: {error}") from None
    if response.status != 200:
        raise Refusal(
            json.loads(content)["error"] if content.startswith(b"{") else f"the daemon failed: {response.reason}"
        )
    return content
