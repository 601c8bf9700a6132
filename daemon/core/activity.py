"""What the robot is doing: one mode's work, or an action within it."""

from daemon.common.answers import Answer


class Activity:
    """Activities stack: an action runs on top of its mode, and may put a task on top of itself. This one is idle."""

    moves = False  # it may move the body
    finished = False

    def __init__(self, mode: str | None = None, task: str | None = None) -> None:
        """With no `mode`, it runs beside the activity beneath it. With one, it suspends that."""
        self.mode, self.task = mode, task

    def check(self) -> None:
        """Raises Refusal if it cannot be entered now."""

    def enter(self, now: float) -> None:
        """It begins, or goes on after it was suspended."""

    def tick(self, now: float) -> float | None:
        """Never blocks. Gives the seconds until it has more to do, or None if that will wake the loop anyway."""

    def handle(self, command: object, now: float) -> Answer | None:
        """None if the command is not for this activity."""

    def leave(self, suspended: bool = False) -> None:
        """Puts every output back. A `suspended` activity is later entered again, or left for good."""
