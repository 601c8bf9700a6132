"""A stored task finds its channels by name."""

from unittest.mock import patch

import numpy as np
import pytest

from algorithms.soda.conditions import Condition
from daemon.common.errors import Refusal
from daemon.learners.practice import check_soda_section
from hw.bodies.sim.gripper import GripperWorld
from tests.rig.soda import practice_of, through_the_codec, train

REVERSED = tuple(range(9, -1, -1))
NEW = None


class Rewired(GripperWorld):
    """With its channels in another order, and perhaps a new one that says how far along it is."""

    def __init__(self, order):
        self.order, self.channels = order, tuple("odometer" if old is NEW else self.channels[old] for old in order)
        super().__init__()

    def snapshot(self):
        return None

    def _read(self, stalled):
        readings = super()._read(stalled)
        return np.array([self.arena.x if old is NEW else readings[old] for old in self.order])


def table_of(profile):
    soda = {"task": "near", "babble_steps": 320, "options_steps": 30, "episode_steps": 40}
    tasks = [{"name": "near", "condition": "green_area > 6000"}]
    return {"profile": profile, "body": {"kind": "sim"}, "soda": soda, "tasks": tasks}


@pytest.fixture(scope="module", params=["default", "paper"])
def trained(request):
    return train(practice_of(table_of(request.param)), 3000)


def rewired(practice, order):
    with patch("tests.rig.soda.open_body", lambda _: Rewired(order)):
        return practice_of(table_of(practice.config.profile), through_the_codec(practice.snapshot()), reflex=None)


def actions(practice):
    runner, world = practice.learner.runner("near"), practice.world
    world.reset(5)
    return [world.start(action := runner.act(world.sense())) or action for _ in range(60)]


@pytest.mark.parametrize("order", [REVERSED, (NEW, *range(10)), (*REVERSED[:4], NEW, *REVERSED[4:])])
def test_what_was_learned_is_kept_used_and_built_on(trained, order):
    practice, before = rewired(trained, order), trained.status()
    assert practice.status() == before and before["learned"] == ["near"]
    assert actions(practice) == actions(trained) and len(set(actions(trained))) > 1
    check_soda_section(trained.config.profile, through_the_codec(train(practice, 4500).snapshot()))
    assert practice.status()["success_rate"] >= before["success_rate"] - 0.1


def test_a_body_that_lacks_a_channel_is_refused(trained):
    with pytest.raises(Refusal, match="another body"):
        rewired(trained, (NEW, *range(9)))


def test_old_steps_do_not_meet_a_condition_on_a_new_sensor():
    practice = rewired(train(practice_of(table_of("default")), 400), (NEW, *range(10)))
    old = len(practice.learner.replay.rows)
    met = Condition("odometer < 0.6", practice.world.channels).holds(train(practice, 500).learner.replay.rows)
    assert not met[:old].any() and met[old:].any()
