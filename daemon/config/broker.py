"""The `[mqtt]` section, and a client set up from it. A plain dataclass, so that `otp status` can skip pydantic."""

import socket
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from daemon.common.errors import ConfigError
from daemon.config.file import read_secret, resolved


def _key(default: Any, description: str, **bounds: int) -> Any:
    return field(default=default, metadata={"description": description, **bounds})


@dataclass(frozen=True)
class Broker:
    __pydantic_config__: ClassVar[dict[str, Any]] = {"extra": "forbid", "str_strip_whitespace": True}

    host: str = _key("127.0.0.1", "The broker's name or address.", min_length=1, max_length=253)
    port: int = _key(1883, "Its port; 8883 is usual with TLS.", ge=1, le=65535)
    user: str | None = _key(None, "The user to log in as.")
    password_file: str | None = _key(None, "Holds the password. The systemd credential `mqtt-password` comes first.")
    tls: bool = _key(False, "Encrypt, and verify the broker's certificate. Naming any file below implies it.")
    ca_file: str | None = _key(None, "The authority to trust, in place of the system's.")
    cert_file: str | None = _key(None, "A client certificate.")
    key_file: str | None = _key(None, "Its key, not encrypted.")
    pictures: bool = _key(False, "Publish a picture of each cue that is acted on.")

    def __str__(self) -> str:
        return f"the broker at {self.host}:{self.port}"

    def login(self, folder: Path) -> tuple[str | None, str | None]:
        password = read_secret(folder, self.password_file, "mqtt-password")
        if self.password_file and not self.user:
            raise ConfigError("mqtt.password_file needs mqtt.user")
        return (self.user, password) if self.user else (None, None)

    def client(self, folder: Path, client_id: str = "", **options: Any) -> Client:
        client = Client(CallbackAPIVersion.VERSION2, client_id, **options)
        client.on_socket_open = lambda _, __, link: link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # type: ignore[attr-defined]
        client.username_pw_set(*self.login(folder))
        ca, cert, key = (file and str(resolved(folder, file)) for file in (self.ca_file, self.cert_file, self.key_file))
        if self.tls or ca or cert or key:
            try:
                client.tls_set(ca, cert, key, keyfile_password="")  # never a prompt
            except (OSError, ValueError) as error:
                raise ConfigError(f"mqtt.ca_file, cert_file or key_file cannot be used: {error}") from None
        return client
