import numpy as np
import pytest

from algorithms.features.blobs import blobs
from algorithms.soda import replay
from algorithms.soda.arrays import NO_ACTION
from algorithms.soda.conditions import Condition
from daemon.config.colours import Colours
from hw.bodies.puck_robot import GRIPPER_TASKS
from hw.bodies.sim.gripper import GripperWorld
from hw.bodies.sim.gripper_arena import Arena
from hw.bodies.sim.gripper_optics import blobs as ideal_blobs
from hw.bodies.sim.gripper_view import view
from tests.benchmarks.soda_script import scripted
from tests.rig.soda import practice_of, through_the_codec, train


@pytest.mark.parametrize(
    ("profile", "world", "undoing"),
    [
        ("default", "gripper", None),
        ("default", "gripper", "return-red"),
        ("default", "t-maze", None),
        ("paper", "gripper", None),
    ],
)
def test_a_run_restored_in_each_phase_ends_as_an_unbroken_one(profile, world, undoing, monkeypatch):
    monkeypatch.setattr(replay, "CAPACITY", 3000)
    table = {
        "profile": profile,
        "body": {"kind": "sim", "world": world},
        "soda": {"babble_steps": 700, "options_steps": 900, "alternate_with": undoing},
    }
    stored = None
    for cut in 150, 655, 1111, 1600, 2001, 3300, 4444, 5500:
        stored = through_the_codec(train(practice_of(table, stored), cut).snapshot())
    np.testing.assert_equal(stored, through_the_codec(train(practice_of(table), 5500).snapshot()))
    assert stored["standing"]["phase"] == "task"
    assert profile == "paper" or len(practice_of(table, stored).learner.replay.rows) < 4200


@pytest.mark.parametrize("colour", ["red", "blue"])
def test_the_shipped_conditions_agree_with_the_world(colour):
    world, agreed = GripperWorld(goal=colour), []
    conditions = [Condition(GRIPPER_TASKS[f"fetch-{name}"], world.channels) for name in ("red", "blue")]
    for seed in range(30):
        world.reset(seed)
        (history := replay.Replay(10)).add(world.sense(), NO_ACTION)
        while not (world.poll().terminated or world.poll().truncated):
            world.start(action := scripted(world.sense(), colour))
            history.add(world.sense(), action)
        agreed.append(
            [condition.holds_now(history.rows) for condition in conditions] == [colour == "red", colour == "blue"]
        )
    assert np.mean(agreed) >= 0.9


@pytest.mark.parametrize(
    ("x", "y", "lens", "blocked", "delivered"),
    [
        (2.52, 0.0, 78, True, True),  # as near as sonar lets it come
        (2.52, 0.8, 78, True, True),  # in a corner
        (2.52, -0.8, 52, True, True),
        (2.2, 0.95, 52, True, False),  # stopped by a side wall
        (2.3, 0.0, 52, False, False),
    ],
)
def test_the_shipped_condition_tells_a_corner_from_a_side_wall(x, y, lens, blocked, delivered):
    arena, history = Arena(x, y, 0.0, {"red": (0, 0), "blue": (0, 0)}, "red", lens), replay.Replay(10)
    history.add(np.array([80, 900, 0, 0, 0, 0, 1, 1, 0, 0]), NO_ACTION)
    history.add(np.array([*ideal_blobs(arena), 1, 1, blocked, 1]), 4)
    arena.put_down()
    history.add(np.array([*ideal_blobs(arena), 1, 1, 0, 0]), 5)
    said = Condition(GRIPPER_TASKS["fetch-red"], GripperWorld.channels).holds_now(history.rows)
    assert said == arena.delivered("red") == delivered


def test_the_blob_finder_sees_in_rendered_frames_what_geometry_says():
    world, rng, colours, errors = GripperWorld(), np.random.default_rng(0), Colours(), []
    for _ in range(100):
        world.arena.x, world.arena.y, world.arena.heading = rng.uniform((0.3, -0.8, -np.pi), (2.6, 0.8, np.pi))
        found = blobs(view(world.arena, rng), (colours.red, colours.green, colours.blue), (160, 120))
        pairs = zip(np.reshape(found, (3, 2)), np.reshape(ideal_blobs(world.arena), (3, 2)), strict=True)
        errors += [
            (abs(x - true_x), abs(area / true_area - 1)) for (x, area), (true_x, true_area) in pairs if true_area > 20
        ]
    assert (np.quantile(errors, 0.9, axis=0) < (1, 0.15)).all()
