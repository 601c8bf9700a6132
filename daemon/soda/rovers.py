"""The body that SODA drives, from the config."""

from collections.abc import Sequence

import numpy as np

from algorithms.features.blobs import blobs
from algorithms.features.image import Image
from algorithms.soda.arrays import LARGEST
from algorithms.soda.task import LearnerSetup, Task
from daemon.config.model import Config
from daemon.config.settings import Settings
from daemon.core.body import Body
from daemon.core.vision import Vision, Watch
from daemon.errors import ConfigError
from daemon.soda.tasks import check_channels
from hw.base.rover import BaseRover
from hw.rover import FRAME_HEIGHT, FRAME_WIDTH, GRIPPER_PRIMITIVES, Readings, Rover, RoverError, World, pick_up_reflex
from hw.sim.gripper import GripperWorld
from hw.sim.gripper_view import view
from hw.sim.gym import GymWorld
from hw.sim.maze import MazeWorld


def find_blobs(image: Image, config: Config) -> list[float]:
    return blobs(image, (config.colours.red, config.colours.green, config.colours.blue), (FRAME_WIDTH, FRAME_HEIGHT))


class CameraEye:
    """A `hw.base.rover.BlobEye`."""

    def __init__(self, vision: Vision, settings: Settings, body: Body) -> None:
        self._vision, self._settings, self._inputs = vision, settings, body.inputs
        self._watch: Watch | None = None

    def look_again(self) -> None:
        self._watch = self._vision.watch(lambda image: find_blobs(image, self._settings.config))

    def blobs(self) -> Sequence[float] | None:
        return self._watch.newest[1] if self._watch and self._watch.newest else None

    def fault(self) -> str | None:
        return self._vision.fault() or (self._inputs and self._inputs.fault) or None


def world_of(config: Config) -> World | None:
    body = config.body
    if body.kind == "gym":
        try:
            world = GymWorld(body.env or "")
            check_channels(config, world.channels)
        except (RoverError, ValueError) as error:
            raise ConfigError(str(error)) from None
        return world
    if body.kind != "sim":
        return None
    if body.world == "t-maze":
        return MazeWorld()
    eye = (lambda arena, rng: find_blobs(view(arena, rng), config)) if body.render else None
    return GripperWorld(body.random_sides, eye=eye)


def rover_of(settings: Settings, body: Body, vision: Vision) -> Rover | None:
    config, inputs = settings.config, body.inputs
    if body.base is None:
        return world_of(config)
    outer, inner = config.gpio.outer_beam, config.gpio.inner_beam
    wired = inputs and (outer, inner) != (None, None)
    beams = (lambda: (outer in inputs.active, inner in inputs.active)) if inputs and wired else None
    return BaseRover(body.base, CameraEye(vision, settings, body), config.body.kind == "pioneer", beams)


def setup_of(rover: Rover) -> LearnerSetup:
    return LearnerSetup(
        rover.channels, len(rover.primitives), pick_up_reflex if rover.primitives == GRIPPER_PRIMITIVES else None
    )


def begin_episode(world: World, task: Task, seed: Sequence[int]) -> None:
    if isinstance(world, GripperWorld):
        world.goal = "blue" if task.name == "fetch-blue" else "red"
    world.reset(int(np.random.SeedSequence(seed).generate_state(1)[0]))


def usable(readings: Readings, rover: Rover, reward: float = 0.0) -> Readings:
    if not (np.abs(readings).max() < LARGEST and abs(reward) < LARGEST):
        values = {**dict(zip(rover.channels, readings.tolist(), strict=True)), "the reward": reward}
        name, value = next((name, value) for name, value in values.items() if not abs(value) < LARGEST)
        raise RoverError(f"{name} is {'NaN' if value != value else value}, so nothing was learned from that step")
    return readings
