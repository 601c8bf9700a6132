"""SODA through the command line and the daemon."""

import signal
import subprocess
import sys

import numpy as np
import pytest

from daemon.state import store
from tests.rig.robot import CARDS, environment

SIM = {"kind": "sim"}


def stored(rex):
    return store.read(rex.state / "state.sqlite")["soda/default"]


def test_it_learns_the_gripper_task_and_does_it_on_cue(robot):
    fetch = {"name": "fetch", "steps": [{"task": "fetch-red"}]}
    rex = robot(**CARDS, body=SIM, actions=[{"name": "rest"}, fetch])
    assert "has not been learned" in rex.cli("evaluate").stderr
    assert rex.json("learn", "--steps", "20000", "--seed", "1")["steps"] <= 20000
    assert rex.json("evaluate", "--episodes", "50", "--seed", "7")["successes"] >= 45

    rex.start().teach_cards(fist="fetch")
    rex.ask("show", card="fist")
    rex.ask("mode", mode="perform")
    assert rex.event("episode", 30).items() >= {"task": "fetch-red", "success": True}.items()
    assert rex.event("mode")["mode"] == "perform"
    assert rex.event("action", 1) is None
    drawn = {file.rpartition("/")[2] for file in rex.json("report")["files"]}
    assert drawn == {"prototypes.png", "confusion.png", "map.png", "learning.png", "episode.gif"}


@pytest.mark.parametrize("body", [SIM, {"kind": "gym", "env": "Acrobot-v1"}])
def test_a_killed_run_ends_as_an_unbroken_one(robot, body):
    whole, broken = robot(body=body), robot("broken", body=body)
    whole.json("learn", "--steps", "9000", "--seed", "3")
    words = ["learn", "--steps", "9000", "--seed", "3", "--config", broken.config]
    for phase, step in ("babble", 600), ("options", 1900), ("task", 6000):
        dying = [sys.executable, "-m", "tests.rig.dying", str(step), *words]
        assert subprocess.run(dying, env=environment()).returncode == -signal.SIGKILL
        assert stored(broken)["standing"]["phase"] == phase
    broken.json("learn", "--steps", "9000", "--seed", "3")
    np.testing.assert_equal(stored(broken), stored(whole))


def test_phases_follow_one_another_and_are_come_back_to(robot):
    rex = robot(body=SIM, soda={"babble_steps": 10**6, "options_steps": 300, "task_steps": 300}).start()
    assert "babble first" in rex.refusal("mode", mode="task")
    rex.ask("mode", mode="babble")
    rex.until(lambda status: status["soda"]["prototypes"] > 10)
    steps = rex.ask("mode", mode="idle") and rex.status["soda"]["steps"]
    rex.ask("config", set={"soda.babble_steps": steps + 100})
    rex.restart().ask("mode", mode="babble")
    assert [rex.event("mode", 30)["mode"] for _ in range(4)] == ["babble", "options", "task", "idle"]
    assert rex.status["soda"]["steps"] == steps + 700


def test_a_bad_world_is_named_and_leaves_the_learning_whole(robot):
    rex = robot(body={"kind": "gym", "env": "tests.rig.worlds:GoesBlind-v0"})
    done = rex.cli("learn", "--steps", "2000")
    assert done.returncode == 1 and "x1 is NaN" in done.stderr
    before = stored(rex)
    assert before["learner"]["steps"] == 499
    for body, status, cause in [
        ({"kind": "gym", "env": "Pendulum-v1"}, 2, "Discrete action"),
        (SIM, 1, "another body"),
    ]:
        rex.configure(body=body)
        done = rex.cli("learn")
        assert done.returncode == status and cause in done.stderr
    np.testing.assert_equal(stored(rex), before)
