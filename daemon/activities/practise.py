"""Babble, options and task: SODA learns on the body."""

from daemon.activities.soda import SodaActivity
from daemon.common.errors import NeedsPerson

_STILL_AFTER_FEEDBACK_SECONDS = 0.8  # so that the second of a double press finds no new move to judge


class Practise(SodaActivity):
    _still_until = 0.0
    _needs_person: NeedsPerson | None = None  # after feedback that ended the episode

    def enter(self, now: float) -> None:
        super().enter(now)
        self._practice.enter(str(self.mode), self._task)

    def leave(self, suspended: bool = False) -> None:
        super().leave(suspended)
        if self._robot.soda.practice:
            self._robot.soda.practice.pause_training()

    def _step(self, now: float) -> float | None:
        if waits := self._needs_person:
            self._needs_person = None
            raise waits
        if now < self._still_until and not self._practice.stepper.moving:
            return self._still_until - now
        self.finished = self._practice.phase_over()
        return 0 if self.finished or self._practice.step() else None

    def _judge(self, rewarded: bool, now: float) -> None:
        try:
            self._practice.give_feedback(rewarded)
        except NeedsPerson as waits:
            self._needs_person = waits
        if (feedback := self._practice.feedback) and (feedback.learned or feedback.ended_episode):
            self._still_until = now + _STILL_AFTER_FEEDBACK_SECONDS
