"""The thread that serves HTTP. The server's library is imported there, so that it does not delay the start."""

import ipaddress
import threading
from contextlib import suppress

from daemon.config.file import read_secret
from daemon.config.model import Config
from daemon.core.audience import Listener
from daemon.core.loop import Loop
from daemon.errors import ConfigError
from daemon.local import SOCKET

_SHORTEST_TOKEN = 12


def page_token(config: Config) -> str | None:
    web = config.web
    token = read_secret(config.folder, web.token_file, "web-token") if web.enabled else None
    loopback = web.host == "localhost"
    with suppress(ValueError):
        loopback = ipaddress.ip_address(web.host).is_loopback
    if web.enabled and not loopback and len(token or "") < _SHORTEST_TOKEN:
        raise ConfigError(
            f"web.host = {web.host!r} opens the page to the network, so it needs web.token_file, "
            f"with a token of at least {_SHORTEST_TOKEN} characters"
        )
    return token


class HttpFace(Listener):
    def __init__(self, loop: Loop) -> None:
        self._loop, self._token = loop, page_token(loop.settings.config)
        self._faults: dict[str, str | None] = {}

    def start(self) -> None:
        threading.Thread(target=self._serve, name="http", daemon=True).start()

    def close(self) -> None:
        with suppress(OSError):
            (self._loop.directory.path / SOCKET).unlink()

    def health(self) -> dict[str, str | None]:
        return self._faults.copy()

    def _serve(self) -> None:
        from daemon.faces.web.server import serve

        serve(self._loop, self._token, self._faults)
