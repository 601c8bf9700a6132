from types import SimpleNamespace

import numpy as np
import pytest

from algorithms.soda.arrays import NO_ACTION
from algorithms.soda.encoder import Encoder
from algorithms.soda.explorer import Explorer, Situation
from algorithms.soda.fitting import fit
from algorithms.soda.network import Network, Trainer
from algorithms.soda.policy import LoopBreaking, PolicyRunner
from algorithms.soda.primitives import kinds_of, wasted
from algorithms.soda.progress import Progress
from algorithms.soda.replay import Replay
from algorithms.soda.task import LearnerSetup, Score
from algorithms.soda.task_state import TaskState
from algorithms.soda.trees.stuck import StuckRecovery
from tests.rig.soda import practice_of, train


@pytest.fixture(scope="module")
def rows():
    return train(practice_of({"body": {"kind": "sim"}, "soda": {"babble_steps": 10**6}}), 6000).learner.replay.rows


def encoder_of(rows):
    return Encoder.fitted(rows, 6, np.ones(10, bool))


def test_a_robot_remembers_what_training_assumed(rows):
    encoder, memory, features = encoder_of(rows), None, []
    for row in rows:
        memory = encoder.remember(None if row["opens_episode"] else memory, row["readings"], row["action"])
        features.append(memory.features)
    assert np.array(features)[:, -20:].any()
    np.testing.assert_allclose(features, encoder.features(rows), atol=1e-4)


def test_a_gripper_is_a_switch_and_a_stall_is_not(rows):
    assert encoder_of(rows).switches[-2:].tolist() == [False, True]


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e20, 0), (3, -1000)])
def test_a_channels_units_do_not_matter(rows, scale, offset):
    other = rows.copy()
    other["readings"] = rows["readings"] * scale + offset
    assert np.abs(encoder_of(other).features(other) - encoder_of(rows).features(rows)).max() < 0.02


def test_the_gradient_is_the_true_one(monkeypatch):
    rng = np.random.default_rng(0)
    trainer, features = Trainer(Network.new(5, 3, 2, rng)), rng.standard_normal((4, 5), np.float32)
    errors, direction = rng.standard_normal((4, 3, 2), np.float32), 1e-4 * rng.standard_normal(trainer._weights.shape)
    monkeypatch.setattr(trainer, "_adam", lambda: None)
    before = (trainer.logits(features) * errors).sum()
    trainer.update(errors)
    trainer._weights += direction
    assert (trainer.logits(features) * errors).sum() - before == pytest.approx(trainer._gradient @ direction, rel=0.05)


def test_a_move_that_gains_nothing_is_given_up_and_one_that_gains_is_not():
    values, rising, flat = np.array([0.5, 0.4, 0.1]), LoopBreaking(), LoopBreaking()
    assert {rising.choose(values * 1.01**step) for step in range(60)} == {0}
    assert {flat.choose(values) for _ in range(60)} == {0, 1}


def test_a_policy_leaves_a_loop_even_with_no_noise_to_help(rows):
    network = SimpleNamespace(values=lambda _: np.array([[0.9], [0.01], [0.01], [0.01], [0.01], [0.01]]))
    runner = PolicyRunner(
        SimpleNamespace(encoder=encoder_of(rows), network=network, seeks_goal=True, motions=np.arange(4))
    )
    moves = np.array([runner.act(rows["readings"][0]) for _ in range(1200)])
    assert set(moves[:26]) == {0} and set(moves) == {0, 1, 2, 3}
    assert np.count_nonzero(moves[-200:]) > 1.5 * np.count_nonzero(moves[:200])


def test_only_bumps_and_grips_that_flip_nothing_are_wasted(rows):
    encoder, actions, readings = encoder_of(rows), rows["action"], rows["readings"]
    switching = kinds_of(rows, encoder, encoder.ranks(readings)).switching
    assert switching.tolist() == [False] * 4 + [True] * 2
    in_vain, gripped = wasted(rows, encoder, switching), np.diff(readings[:, -1], prepend=0) != 0
    assert np.array_equal(in_vain, (readings[:, -2] > 0) | ((actions >= 4) & ~gripped))


def test_a_drive_that_alone_flips_a_switch_is_not_wasted():
    """It goes to and fro before a dock."""
    rng, replay, place = np.random.default_rng(0), Replay(2), 10
    replay.add(np.array([place, 0]), NO_ACTION)
    for action in np.repeat(rng.integers(2, size=400), 4):
        place = min(max(place + (-1, 1)[action], 0), 30)
        replay.add(np.array([place + rng.normal(0, 0.5), place < 8]), action)
    encoder = Encoder.fitted(replay.rows, 2, np.ones(2, bool))
    kinds = kinds_of(replay.rows, encoder, encoder.ranks(replay.rows["readings"]))
    assert encoder.switches[1] and not kinds.switching.any() and not kinds.still.any()


@pytest.mark.parametrize("seed", [100, 103, 105])
def test_the_drive_that_first_breaks_a_beam_is_not_taken_for_a_gripper(seed):
    model = train(practice_of({"body": {"kind": "sim"}, "soda": {"seed": seed}}), 1100).learner._current.model
    assert model.encoder.switches.any() and model.motions.tolist()[:4] == [0, 1, 2, 3]
    assert model.sweep.tolist() == [4, 5]


def test_the_gripper_is_tried_as_soon_as_a_drive_breaks_a_beam(rows):
    model, rng = fit(rows, None, 6, 1, True, np.random.default_rng(0)), np.random.default_rng(0)
    values, explorer = np.zeros((6, model.network.goals)), Explorer("repeat", 0, 10)
    moves = [explorer.act(Situation(model, values, rows["readings"][0], by, None, 0), rng) for by in (None, 0, None)]
    assert moves[0] == 0 and set(moves[1:]) == {4, 5}


def test_a_success_that_the_condition_misses_counts_for_less():
    replay = Replay(1)
    for reading in 0, 1, 5:
        replay.add(np.array([reading]), 0 if reading else NO_ACTION)
        replay.score(0, float(reading > 0), reading > 0)
    assert TaskState(0, "x > 3").rescored(replay.rows, LearnerSetup(("x",), 1))["reward"].tolist() == [0, 0.5, 1]


def progress_of(successes, lengths):
    progress = Progress(steps=1)
    for success, length in zip(successes, lengths, strict=True):
        progress.record(Score(success=bool(success)), 0, length, is_test=True)
    return progress


def test_it_no_longer_gains_once_it_gets_neither_surer_nor_quicker():
    middling, steady = np.arange(150) % 3 > 0, [80] * 150
    assert progress_of(middling, steady).no_longer_gains(0)
    assert not progress_of(middling, steady).no_longer_gains(1)  # those tests are from an earlier run
    assert not progress_of(np.sort(middling), steady).no_longer_gains(0)
    assert not progress_of(middling, range(200, 50, -1)).no_longer_gains(0)


def test_progress_rises_with_success_and_with_the_tests_that_confirm_it():
    shares = [progress_of([found] * tests, [9] * tests).share(0.97, 0) for found, tests in [(0, 9), (1, 30), (1, 150)]]
    assert shares == [0, 0.6, 1]


def test_stuck_trees_repeat_motions_until_their_value_rises():
    recovery, worth = StuckRecovery([0, 2]), np.array([0.1, 0.9, 0.2])
    assert [recovery.overrule(0.01 * step, worth) for step in range(50)] == [None] * 50
    assert [recovery.overrule(0.49, worth) for _ in range(52)] == [None] * 19 + [2] * 12 + [None] * 20 + [0]
    assert recovery.overrule(0.8, worth) is None


def test_a_policy_that_keeps_undoing_a_switch_leaves_it_a_switch():
    replay = Replay(1)
    replay.add(np.ones(1), NO_ACTION)
    drop, grip = 4, 5
    for action in [drop, 0, 1, 2, 3, grip, *[drop, grip, 0, 1] * 50]:
        replay.add(np.array([{drop: 0, grip: 1}.get(action, replay.rows["readings"][-1, 0])]), action)
    assert Encoder.fitted(replay.rows, 6, np.ones(1, bool)).switches.all()
