"""The picture of the robot that the control loop publishes. Nothing in it changes afterwards."""

from collections.abc import Mapping
from dataclasses import dataclass

from algorithms.features.image import Box
from daemon.common.answers import Plain
from daemon.config.model import Config
from daemon.learners.cues import CueStatus, Media
from daemon.learners.soda import SodaChart


class Status(CueStatus):
    """As docs/mqtt.md describes it."""

    name: str
    profile: str
    mode: str
    task: str | None
    waiting: str | None
    resume: str | None
    soda: Plain | None
    restart_needed: list[str]
    page: str | None
    healthy: bool
    health: dict[str, str]


@dataclass(frozen=True)
class View:
    status: Status
    config: Config
    gallery: Mapping[str, Media]  # by the cue's name
    box: Box | None  # what is being looked at
    feedback_deadline: float | None  # of the trial under way, on the loop's clock
    performed: str | None  # the action done for the cue that is in view
    scene: Plain | None  # a simulated world, from above
    soda_chart: SodaChart | None
