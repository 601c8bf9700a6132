"""Which learner `undo` is for, and whether it has anything to take back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from algorithms.snapshot import Stored, key
from daemon.common.answers import Answer
from daemon.common.errors import Refusal
from daemon.learners.parts import OTP


@dataclass
class UndoState(Stored):
    in_use: str = key("in_use", OTP)  # the learner that was last run or given feedback
    learners: tuple[str, ...] = key("learners", ())  # those whose latest feedback can still be taken back

    def allow(self, learner: str, answer: Answer) -> Answer:
        """The learner has just given this answer to feedback."""
        self.in_use, self.learners = learner, tuple(sorted({*self.learners, learner}))
        return answer

    def forbid(self, learner: str | None = None) -> None:
        self.learners = tuple(other for other in self.learners if learner not in (None, other))

    def take_back(self, undo: Mapping[str, Callable[[], Answer]], running: str | None) -> Answer:
        if (learner := running or self.in_use) not in self.learners:
            raise Refusal(f"there is no feedback to take back from {learner.upper()}, the learner in use")
        answer = undo[learner]()
        self.forbid(learner)
        return answer
