"""Carrying out an action, one step after another, without ever waiting."""

from collections.abc import Generator, Sequence

from daemon.config.actions import Action, Step, notes
from daemon.config.settings import Settings
from daemon.core.audience import Audience
from daemon.core.devices import Devices
from hw.bodies.body import Move
from hw.controls.sound import Sound
from hw.devices import DeviceError

_BARK = notes("A4:0.08 E4:0.12 -:0.1 A4:0.08 E4:0.12")
_WAG = Move("turn", 10), Move("turn", -20), Move("turn", 10)

Steps = Generator[None, None, None]


class Actor:
    def __init__(self, settings: Settings, devices: Devices, audience: Audience) -> None:
        self.fault: str | None = None  # of the last action
        self.action: Action | None = None  # under way
        self.task: str | None = None  # that the last action asks to have executed
        self._settings, self._devices, self._audience = settings, devices, audience
        self._steps: Steps | None = None
        self._now = 0.0

    @property
    def busy(self) -> bool:
        return self._steps is not None

    def start(self, action: Action) -> None:
        self.cancel()
        self.action = action
        self._steps, self.fault = self._do_all(action), None

    def advance(self, now: float) -> None:
        self._now = now
        try:
            if self._steps:
                next(self._steps)
        except StopIteration:
            self._steps = self.action = None
        except DeviceError as error:
            self.fail(str(error))

    def fail(self, why: str) -> None:
        self.cancel()
        self.fault = why
        self._audience.event("fault", error=why)

    def cancel(self) -> None:
        if self._steps:
            self._steps.close()
        self._steps = self.action = self.task = None

    def _do_all(self, action: Action) -> Steps:
        for step in action.steps:
            yield from self._do(step)

    def _do(self, step: Step) -> Steps:
        if step.drive is not None or step.turn is not None or step.gripper:
            kind = step.gripper or ("drive" if step.turn is None else "turn")
            yield from self._move([Move(kind, step.drive or step.turn or 0)])
        elif step.trick == "wag":
            yield from self._move(_WAG)
        elif step.tune or step.trick == "bark":
            yield from self._play(notes(step.tune) if step.tune else _BARK)
        elif step.sound:
            sound = Sound(self._settings.config.path(step.sound))
            try:
                while sound.playing():
                    yield
            finally:
                sound.stop()
        elif step.pulse is not None and (outputs := self._devices.outputs):
            if outputs.fault:
                raise DeviceError(outputs.fault)
            outputs.play(step.pulse, [step.seconds])
            yield from self._hold(step.pulse, step.seconds)
        elif step.topic:
            for listener in self._audience:
                listener.on_message(step.topic, step.payload)
        elif step.wait:
            yield from self._wait(step.wait)
        self.task = step.task

    def _play(self, tune: Sequence[tuple[int, float]]) -> Steps:
        if self._devices.body.has_speaker or self._settings.config.signals.buzzer is not None:
            self._devices.play(tune)
            yield from self._hold(self._settings.config.signals.buzzer, sum(seconds for _, seconds in tune))

    def _hold(self, line: int | None, seconds: float) -> Steps:
        """Waits while the line plays. However the wait ends, the line is low afterwards."""
        try:
            yield from self._wait(seconds)
        finally:
            if self._devices.outputs and line is not None:
                self._devices.outputs.lower(line)

    def _wait(self, seconds: float) -> Steps:
        end = self._now + seconds
        while self._now < end:
            yield

    def _move(self, moves: Sequence[Move]) -> Steps:
        motion = self._devices.body.move(moves)
        try:
            while not motion.ended:
                yield
        finally:
            self._devices.body.cancel_move()
        if cause := motion.fault or motion.blocked:
            raise DeviceError(f"the action was cut short: {cause}")
