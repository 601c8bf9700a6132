"""Telling a teacher with no screen what the robot is doing, by light and beep."""

from daemon.config.settings import Settings
from daemon.core.audience import Listener, Plain
from daemon.core.devices import Devices, rhythm
from daemon.core.modes import OTP_MODES, STOPPED, TRAIN

_GAP = (0, 0.15)
_LONG, _SHORT, _BLIP = [(72, 0.4), _GAP], [(84, 0.1), _GAP], [(96, 0.04)]


class Signaller(Listener):
    def __init__(self, settings: Settings, devices: Devices) -> None:
        self._settings, self._devices = settings, devices
        self._cue: str | None = None
        self._actions: list[str] = []

    def on_status(self, status: Plain) -> None:
        before, self._cue = self._cue, status["cue"]
        self._actions = status["actions"]
        if self._cue not in (None, before) and status["mode"] != TRAIN:
            self._signal(_BLIP)

    def on_event(self, event: Plain) -> None:
        if event["type"] == "mode" and event["mode"] in OTP_MODES:
            self._signal(_LONG * (1 + OTP_MODES.index(event["mode"])))
        elif event["type"] == "mode" and event["mode"] == STOPPED:
            self._signal([(48, 1.5)])
        elif event["type"] == "action" and event["mode"] == TRAIN and event["action"] in self._actions:
            self._signal(_SHORT * min(8, 1 + self._actions.index(event["action"])))

    def _signal(self, notes: list[tuple[int, float]]) -> None:
        signals, devices = self._settings.config.signals, self._devices
        for line in signals.led, signals.buzzer:
            if devices.outputs and line is not None:
                devices.outputs.play(line, rhythm(notes))
        if signals.base_beeper:
            devices.body.play(notes)
