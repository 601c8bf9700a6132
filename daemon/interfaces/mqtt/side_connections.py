"""Short connections to the broker, beside the robot's own. Their errors are ignored."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from paho.mqtt.enums import MQTTProtocolVersion

from daemon.common.errors import ConfigError
from daemon.config.broker import Broker

_SECONDS = 1.5


def largest_packet(broker: Broker, folder: Path, client_id: str) -> int | None:
    """Only MQTT 5 tells the limit. The robot itself speaks 3.1.1, which every broker knows."""
    return getattr(_connect_once(broker, folder, client_id, MQTTProtocolVersion.MQTTv5), "MaximumPacketSize", None)


def end_session(broker: Broker, folder: Path, client_id: str) -> None:
    """A clean connection makes the broker drop what it kept for that id."""
    _connect_once(broker, folder, client_id, MQTTProtocolVersion.MQTTv311)


def _connect_once(broker: Broker, folder: Path, client_id: str, protocol: MQTTProtocolVersion) -> Any:
    """Gives the properties of the broker's CONNACK, if there is one."""
    properties: list[Any] = []
    with suppress(OSError, ValueError, ConfigError):
        client = broker.client(folder, client_id, protocol=protocol, reconnect_on_failure=False)
        client.on_connect = lambda *arguments: properties.append(arguments[-1])
        client.connect_timeout, deadline = _SECONDS, time.monotonic() + _SECONDS
        client.connect(broker.host, broker.port)
        while not properties and time.monotonic() < deadline and not client.loop(0.1):
            pass
        client.disconnect()
    return properties[0] if properties else None
