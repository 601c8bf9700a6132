"""The token that every request to the page needs."""

import ipaddress
import secrets
from contextlib import suppress
from urllib.parse import urlencode

from daemon.common.errors import ConfigError
from daemon.common.files import write_atomically
from daemon.config.file import read_secret
from daemon.config.model import Config

_NAME = "web-token"  # of the systemd credential, and of the file in the state directory
_SHORTEST_ON_A_NETWORK = 12


def given_token(config: Config) -> str | None:
    """The token that the owner has configured, if any."""
    web = config.web
    token = read_secret(config.folder, web.token_file, _NAME) if web.enabled else None
    loopback = web.host == "localhost"
    with suppress(ValueError):
        loopback = ipaddress.ip_address(web.host).is_loopback
    if token and not loopback and len(token) < _SHORTEST_ON_A_NETWORK:
        raise ConfigError(
            f"web.host = {web.host!r} opens the page to the network, so the token in web.token_file needs "
            f"at least {_SHORTEST_ON_A_NETWORK} characters"
        )
    return token


def stored_token(config: Config) -> str | None:
    with suppress(ConfigError):
        return read_secret(config.state_directory, _NAME, _NAME)
    return None


def link(page: str, token: str) -> str:
    """A browser cannot open a wildcard address, so that becomes loopback."""
    page = page.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
    return f"{page}?{urlencode({'token': token})}"


class PageToken:
    """The owner's token, or else a generated one. It is read at each use, so a replaced token ends at once."""

    def __init__(self) -> None:
        self._unsaved: str | None = None  # serves until the exit, where the disk cannot be written

    def current(self, config: Config) -> str:
        return given_token(config) or stored_token(config) or self._unsaved or self._generate(config)

    def _generate(self, config: Config) -> str:
        token, path = secrets.token_urlsafe(24), config.state_directory / _NAME
        try:
            write_atomically(path, f"{token}\n".encode(), mode=0o640)
        except OSError:
            self._unsaved = token
        return token
