"""A Create 2 as a body."""

from typing import Self

from hw.bodies.body import Setup
from hw.bodies.create.driver import Create
from hw.bodies.puck_robot import DRIVING_PRIMITIVES, DRIVING_TASKS
from hw.bodies.wheeled.body import WheeledBody


class CreateBody(WheeledBody):
    primitives, tasks = DRIVING_PRIMITIVES, DRIVING_TASKS

    @classmethod
    def check_move(cls, uses_gripper: bool) -> str | None:
        return "uses a gripper, which a Create does not have" if uses_gripper else None

    @classmethod
    def open(cls, setup: Setup) -> Self:
        return cls(Create(setup.settings.baud), setup.address, setup.limits, setup.wake, setup.on_button)
