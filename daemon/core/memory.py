"""Which parts of the robot must be saved, and replacing what it has learned."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import asdict
from pathlib import Path

from algorithms.snapshot import Snapshot
from daemon.commands import Answer
from daemon.core.robot import Position, Robot
from daemon.core.teaching import otp_sections
from daemon.errors import Refusal
from daemon.names import find
from daemon.soda.practice import soda_section
from daemon.state.archive import LEARNERS, learning_in
from daemon.state.directory import StateDirectory
from daemon.state.store import Sections

POSITION, OVERRIDES = "position", "overrides"
_BACKUP_WAITS, _BACKUP_WAIT_SECONDS = 1000, 0.1


class Memory:
    """`show_life` is called while the control loop waits for a backup."""

    def __init__(
        self, robot: Robot, directory: StateDirectory, stored: Sections, show_life: Callable[[], None]
    ) -> None:
        self._robot, self._directory, self._show_life = robot, directory, show_life
        self._profile = robot.settings.config.profile
        self._replaced: dict[str, Snapshot | None] = {}
        self._saved: dict[str, object] = {
            POSITION: Position(**stored.get(POSITION, {})),
            OVERRIDES: stored.get(OVERRIDES, {}),
        }
        self._load(learning_in(stored))

    def leave_position(self) -> None:
        """The saved mode is neither taken up nor overwritten."""
        self._saved[POSITION] = self._robot.position

    def urgent(self) -> bool:
        """Whether something has changed that cannot wait for a checkpoint."""
        robot, saved = self._robot, self._saved
        return (
            robot.position != saved[POSITION]
            or robot.teaching.dog.revision != saved[otp_sections(self._profile)[0]]
            or robot.settings.overrides != saved[OVERRIDES]
        )

    def changes(self, even_mid_episode: bool) -> dict[str, Snapshot | None]:
        changes, self._replaced, practice = self._replaced, {}, self._robot.roving.practice
        training, cues = otp_sections(self._profile)
        parts = self._parts()
        if practice and not (practice.resumes_exactly or even_mid_episode):
            del parts[soda_section(self._profile)]
        due = {name for name, (version, _) in parts.items() if version != self._saved.get(name)}
        if due & {training, cues}:  # neither can be read without the other
            due |= {training} | ({cues} - self._on_disk)
        for name in due:
            changes[name] = parts[name][1]()
        self._saved |= {name: version for name, (version, _) in self._parts().items() if name in due}
        self._on_disk |= due
        return changes

    def learning(self) -> Sections:
        """Of both learners, under any profile and for any body."""
        learned = learning_in({name: {} for name in self._parts()})
        live = {name: snapshot() for name, (_, snapshot) in self._parts().items() if name in learned}
        if (practice := self._robot.roving.practice) and not practice.learner.steps:
            del live[soda_section(self._profile)]
        return self._dormant | live

    def reset(self, learner: str, now: float) -> Answer:
        prefix = find("learner", learner, LEARNERS) + "/"
        kept = {name: snapshot for name, snapshot in self.learning().items() if not name.startswith(prefix)}
        return {"backup": str(self._replace(kept, "reset", now))}

    def take_in(self, sections: Sections, now: float) -> Answer:
        if not any(name.split("/")[1:2] == [self._profile] for name in sections):
            raise Refusal(f'the file holds no learning for profile = "{self._profile}"')
        backup = self._replace(sections, "import", now)
        dog = self._robot.teaching.dog
        praised = {trial.action for trials in dog.trainer.record.values() for trial in trials if trial.verdict > 0}
        missing = sorted(praised - set(dog.trainer.actions))
        warnings = [f"the config has no action {name!r}, so its cues do nothing" for name in missing]
        warnings += filter(None, [self._robot.roving.misfit])
        return {"backup": str(backup), "cues": len(dog.cues), "warnings": warnings}

    def _replace(self, new: Sections, reason: str, now: float) -> Path:
        robot, position = self._robot, self._robot.position
        robot.rest()
        try:
            backup = self._back_up(old := self.learning(), reason)
            self._take(new, old)
        finally:
            robot.go_back_to(position, now, unattended=False, after=f"the {reason}")
        return backup

    def _back_up(self, learning: Sections, reason: str) -> Path:
        """A large one can take an SD card longer than the watchdog allows."""
        with ThreadPoolExecutor(1, "backup") as worker:
            backup = worker.submit(self._directory.back_up, learning, reason)
            for _ in range(_BACKUP_WAITS):  # and then it counts as hung
                if wait([backup], _BACKUP_WAIT_SECONDS).done:
                    break
                self._show_life()
            return backup.result()

    def _take(self, new: Sections, old: Sections) -> None:
        try:
            self._load(new)
            self._robot.status()
        except (LookupError, TypeError, ValueError, AttributeError):
            self._load(old)
            self._replaced |= old
            raise Refusal("nothing was imported: the file's learning is not in a form that otp writes") from None
        self._replaced |= dict.fromkeys(old) | new

    def _load(self, learning: Sections) -> None:
        self._robot.load(learning)
        parts = self._parts()
        self._dormant = {name: snapshot for name, snapshot in learning.items() if name not in parts}
        self._on_disk = set(learning)
        self._saved |= {name: version for name, (version, _) in parts.items() if name not in (POSITION, OVERRIDES)}

    def _parts(self) -> dict[str, tuple[object, Callable[[], Snapshot]]]:
        """By section: what differs whenever its snapshot would, and how to take that."""
        robot, (training, cues) = self._robot, otp_sections(self._profile)
        dog, practice = robot.teaching.dog, robot.roving.practice
        return {
            POSITION: (robot.position, lambda: asdict(robot.position)),
            OVERRIDES: (robot.settings.overrides, lambda: robot.settings.overrides),
            training: (dog.revision, dog.snapshot),
            cues: (dog.recogniser.revision, dog.recogniser.snapshot),
            **({soda_section(self._profile): (practice.revision, practice.snapshot)} if practice else {}),
        }
