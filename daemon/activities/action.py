"""Carrying out an action, one step after another, without ever blocking."""

from collections.abc import Generator, Sequence

from daemon.common.answers import Answer
from daemon.common.errors import Refusal
from daemon.config.actions import Action, Step, notes
from daemon.core.activity import Activity
from daemon.core.commands.feedback import Punish
from daemon.core.modes import EXECUTE, PERFORM
from daemon.core.robot import Robot
from daemon.learners.parts import OTP
from hw.bodies.body import Move
from hw.controls.sound import Sound
from hw.devices import DeviceError

_BARK = notes("A4:0.08 E4:0.12 -:0.1 A4:0.08 E4:0.12")
_WAG = Move("turn", 10), Move("turn", -20), Move("turn", 10)
_TICK_SECONDS = 0.02

Steps = Generator[None, None, None]


class RunAction(Activity):
    def __init__(self, robot: Robot, action: Action) -> None:
        super().__init__()
        self._robot, self._devices, self._action = robot, robot.devices, action
        self._steps, self._now = self._do_all(), 0.0

    def tick(self, now: float) -> float:
        robot, self._now = self._robot, now
        if robot.cues.actions.get(self._action.name) != self._action:  # a reload has taken it away
            self.leave()
        try:
            if not self.finished and self._devices.body.physical and (fault := robot.vision.fault()):
                raise DeviceError(f"the action was cut short: {fault}")
            next(self._steps)
        except StopIteration:
            self.finished = True
        except (DeviceError, Refusal) as error:
            self.leave()
            robot.modes.report_failure(str(error))
        return _TICK_SECONDS

    def handle(self, command: object, now: float) -> Answer | None:
        if not (isinstance(command, Punish) and command.trial is None and self._robot.modes.state.mode == PERFORM):
            return None
        self.leave()
        self._robot.undo.forbid(OTP)
        if rejected := self._robot.cues.reject(now):
            self._robot.undo.allow(OTP, rejected)
        return {"interrupted": self._action.name, **(rejected or {})}

    def leave(self, suspended: bool = False) -> None:
        if not suspended:
            self._steps.close()
            self.finished = True

    def _do_all(self) -> Steps:
        for step in self._action.steps:
            yield from self._do(step)

    def _do(self, step: Step) -> Steps:
        robot = self._robot
        if step.drive is not None or step.turn is not None or step.gripper:
            kind = step.gripper or ("drive" if step.turn is None else "turn")
            yield from self._move([Move(kind, step.drive or step.turn or 0)])
        elif step.trick == "wag":
            yield from self._move(_WAG)
        elif step.tune or step.trick == "bark":
            yield from self._play(notes(step.tune) if step.tune else _BARK)
        elif step.sound:
            sound = Sound(robot.settings.config.path(step.sound))
            try:
                while sound.playing():
                    yield
            finally:
                sound.stop()
        elif step.pulse is not None and (outputs := self._devices.outputs):
            if outputs.fault:
                raise DeviceError(outputs.fault)
            outputs.play(step.pulse, [step.seconds])
            yield from self._wait(step.seconds, step.pulse)
        elif topic := step.topic:
            robot.events.tell(lambda listener: listener.on_message(topic, step.payload))
        elif step.wait:
            yield from self._wait(step.wait)
        elif step.task:
            robot.modes.switch(EXECUTE, step.task, self._now, keep_action=True)
            yield  # it is suspended until the task has ended

    def _play(self, tune: Sequence[tuple[int, float]]) -> Steps:
        if (buzzer := self._robot.settings.config.signals.buzzer) is not None or self._devices.body.has_speaker:
            self._devices.play(tune)
            yield from self._wait(sum(seconds for _, seconds in tune), buzzer)

    def _wait(self, seconds: float, line: int | None = None) -> Steps:
        """However the wait ends, the GPIO line is low afterwards."""
        end = self._now + seconds
        try:
            while self._now < end:
                yield
        finally:
            if self._devices.outputs and line is not None:
                self._devices.outputs.lower(line)

    def _move(self, moves: Sequence[Move]) -> Steps:
        motion = self._devices.body.move(moves)
        try:
            while not motion.ended:
                yield
        finally:
            self._devices.body.cancel_move()
        if cause := motion.fault or motion.blocked:
            raise DeviceError(f"the action was cut short: {cause}")
