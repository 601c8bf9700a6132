"""What SODA's activities share: checking their needs, watching the body, and taking feedback."""

from abc import ABC, abstractmethod

from daemon.common.answers import Answer
from daemon.common.errors import NeedsPerson, Refusal
from daemon.core.activity import Activity
from daemon.core.commands.feedback import Feedback, Reward
from daemon.core.modes import BABBLE, IDLE
from daemon.core.robot import Robot
from daemon.learners.parts import SODA
from hw.bodies.body import BodyError

_SECONDS_TO_WAKE = 10.0  # for the base and the camera, at the start of a run


class SodaActivity(Activity, ABC):
    moves = True

    def __init__(self, robot: Robot, mode: str, task: str | None) -> None:
        super().__init__(mode, task)
        self._robot, self._body = robot, robot.devices.body

    def check(self) -> None:
        if (practice := self._robot.soda.practice) is None:
            raise Refusal(self._robot.soda.mismatch or f'{self.mode} needs a base, but body.kind is "none"')
        self._practice, self._task = practice, practice.choose_task(self.task)
        self.task = self._task.name
        self._check_learning()

    def enter(self, now: float) -> None:
        self._robot.soda.fault, self._waking_until = None, now + _SECONDS_TO_WAKE if self._body.physical else 0.0

    def tick(self, now: float) -> float | None:
        try:
            return self._step(now) if self._body_is_ready(now) else None
        except NeedsPerson:
            self._practice.pause()
            raise
        except BodyError as error:
            self._practice.abandon_episode()
            self._robot.modes.switch(IDLE, None, now)
            self._robot.soda.fault = str(error)
            self._robot.events.emit("fault", error=str(error))
            return None

    def handle(self, command: object, now: float) -> Answer | None:
        if not (isinstance(command, Feedback) and command.trial is None):
            return None
        self._judge(isinstance(command, Reward), now)
        assert self._practice.feedback
        return self._robot.undo.allow(SODA, {"mode": self.mode, **self._practice.feedback.answer()})

    def leave(self, suspended: bool = False) -> None:
        if self._robot.soda.practice:
            self._robot.soda.practice.pause()
        self._robot.vision.rest()

    def _check_learning(self) -> None:
        if self.mode != BABBLE and self._practice.learner.steps < 2:
            raise Refusal(f"{self.mode} needs a map of the sensors: babble first")

    def _body_is_ready(self, now: float) -> bool:
        if self._waking_until and self._body.sense() is not None and not self._body.fault():
            self._waking_until = 0.0
        if (fault := self._body.fault()) and now >= self._waking_until:
            raise NeedsPerson(fault)
        return not fault

    @abstractmethod
    def _step(self, now: float) -> float | None: ...

    @abstractmethod
    def _judge(self, rewarded: bool, now: float) -> None:
        """Stores the result in the practice's `feedback`."""
