"""`otp doctor`. It moves nothing."""

import logging
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from daemon.common.errors import Refusal, refusing
from daemon.config.file import ConfigFile
from daemon.config.model import Config
from daemon.core.devices import Devices, open_body
from daemon.interfaces.cli.local_client import LocalClient
from daemon.interfaces.client.remote import Remote, Unreachable
from daemon.learners.front_ends import FrontEndPlan
from hw.controls.sound import check_sound
from hw.devices import DeviceError

_SECONDS_TO_CONNECT = 20  # a Pioneer is tried at five rates


def examine(file: ConfigFile) -> dict[str, str]:
    client = LocalClient(file)
    config, running = client.config, client.running()
    health = client.ask("status", {})["health"] if running else _devices(config)
    checks: dict[str, Callable[[], object]] = {"mqtt": lambda: _broker(config)}
    if config.body.body_class.uses_camera or config.camera.source == "sim":
        checks |= {"camera": lambda: client.frames(2), "models": FrontEndPlan(config).load}
    if not running:
        checks["state"] = lambda: _state(client)
        if config.body.body_class.simulated and not config.body.body_class.channels:  # it may fail to open
            checks["world"] = lambda: open_body(config)
    if sounds := [config.path(step.sound) for action in config.actions for step in action.steps if step.sound]:
        checks["sound"] = lambda: list(map(check_sound, sounds))
    for part, check in checks.items():
        try:
            check()
            health.setdefault(part, "ok")
        except (Refusal, DeviceError) as refusal:
            health[part] = str(refusal)
    return health


def _devices(config: Config) -> dict[str, str]:
    logging.getLogger("hw").setLevel(logging.ERROR)
    with closing(Devices(config, lambda: None, lambda *_: None)) as devices:
        deadline = time.monotonic() + _SECONDS_TO_CONNECT
        while devices.body.connecting and time.monotonic() < deadline:
            devices.body.heartbeat()
            time.sleep(0.05)
        for control in devices.controls:
            control.tried.wait(2)
        return {part: fault or "ok" for part, fault in devices.health().items()}


def _broker(config: Config) -> None:
    try:
        with Remote(config.mqtt, config.folder, config.name):
            pass
    except Unreachable as error:
        advice = "`sudo systemctl start mosquitto` starts a local one, and [mqtt] names another"
        raise Refusal(f"{error}; {advice}") from None


def _state(client: LocalClient) -> None:
    client.learning()
    directory = client.config.state_directory
    with refusing(f"cannot write to {directory}"):
        nearest = next(filter(Path.exists, [directory, *directory.parents]))
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as file:
            file.write(bytes(1 << 20))
