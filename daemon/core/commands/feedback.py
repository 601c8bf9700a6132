"""The commands that say what is right, and the one that takes that back."""

from typing import TYPE_CHECKING

from daemon.common.answers import Answer
from daemon.common.names import find
from daemon.core.command import Command

if TYPE_CHECKING:
    from daemon.core.robot import Robot


class Feedback:
    """What reward and punish share."""

    verb: str
    trial: int | None

    def run(self, robot: "Robot", now: float) -> Answer:
        return robot.undo.allow("otp", robot.cues.feedback(self.verb, self.trial, now))

    def subject(self, robot: "Robot") -> object:
        return robot.cues.learner.trainer.count, robot.cues.decisions, robot.soda.steps


class Reward(Feedback, Command, verb="reward"):
    """Reward that trial, or the latest. In SODA's modes, say that the task is done, unless the simulator scores it."""

    trial: int | None = None


class Punish(Feedback, Command, verb="punish"):
    """Punish that trial, or the latest. In perform, "that was not the cue". In SODA's modes, punish the last move."""

    trial: int | None = None


class Assign(Command, verb="assign"):
    """Set a cue's action outright."""

    cue: str
    action: str

    def run(self, robot: "Robot", now: float) -> Answer:
        cues = robot.cues
        cues.learner.trainer.assign(cues.number(self.cue), find("action", self.action, cues.actions))
        return robot.undo.allow("otp", {})


class Undo(Command, verb="undo"):
    """Take back the latest feedback or assign of the learner in use."""

    def run(self, robot: "Robot", now: float) -> Answer:
        return robot.undo.take_back({"otp": robot.cues.undo, "soda": robot.soda.undo}, robot.modes.state.learner)
