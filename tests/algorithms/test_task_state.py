from types import SimpleNamespace

import numpy as np

from algorithms.soda.stuck import StuckRecovery
from algorithms.soda.task_state import TaskState


def best_after(state, policy, *returns):
    state.model = SimpleNamespace(policies=[policy], rewarded=10)
    for result in returns:
        state.note_return(0, result, is_test=True)
    state.drop_model(0)
    return state.best


def test_a_worse_policy_does_not_replace_the_best():
    state = TaskState(0)
    assert best_after(state, "good", 0.8, 0.8, 0.8, 0.8) == "good"
    assert best_after(state, "worse", 0.8, 0.0, 0.8, 0.8) == "good"
    assert best_after(state, "better", 0.9, 0.9, 0.9, 0.9) == "better"


def test_an_early_best_gives_way_even_where_tests_are_few():
    state = TaskState(0)
    best_after(state, "lucky", 0.9, 0.2, 0.9, 0.4)
    assert [best_after(state, "sound", 0.7, 0.7) for _ in range(2)] == ["lucky", "sound"]


def test_a_stuck_policy_repeats_motions_until_its_value_rises():
    recovery, worth = StuckRecovery([0, 2]), np.array([0.1, 0.9, 0.2])
    assert [recovery.overrule(0.01 * step, worth) for step in range(50)] == [None] * 50
    assert [recovery.overrule(0.49, worth) for _ in range(52)] == [None] * 19 + [2] * 12 + [None] * 20 + [0]
    assert recovery.overrule(0.8, worth) is None
