from types import SimpleNamespace

import numpy as np

from algorithms.soda.casting import Casting
from algorithms.soda.course import Course


def examined(course, policy, *returns):
    course.model = SimpleNamespace(policies=[policy], rewarded=10)
    for result in returns:
        course.tried(0, result, exam=True)
    course.review()
    return course.best


def test_a_worse_policy_does_not_replace_the_best():
    course = Course(0)
    assert examined(course, "good", 0.8, 0.8, 0.8, 0.8) == "good"
    assert examined(course, "worse", 0.8, 0.0, 0.8, 0.8) == "good"
    assert examined(course, "better", 0.9, 0.9, 0.9, 0.9) == "better"


def test_an_early_best_gives_way_even_where_exams_are_few():
    course = Course(0)
    examined(course, "lucky", 0.9, 0.2, 0.9, 0.4)
    assert [examined(course, "sound", 0.7, 0.7) for _ in range(2)] == ["lucky", "sound"]


def test_a_lost_policy_casts_about_until_things_look_better():
    casting, worth = Casting([0, 2]), np.array([0.1, 0.9, 0.2])
    assert [casting.steer(0.01 * step, worth) for step in range(50)] == [None] * 50
    assert [casting.steer(0.49, worth) for _ in range(52)] == [None] * 19 + [2] * 12 + [None] * 20 + [0]
    assert casting.steer(0.8, worth) is None
