"""`kill -9` at random moments, in every mode. `make kills` does it 1,000 times."""

import os
import random
import threading

from daemon.common.errors import Refusal
from daemon.core.modes import MODES
from tests.rig.robot import CARDS

KILLS = int(os.environ.get("OTP_TEST_KILLS", 9))


def test_nothing_answered_is_lost(robot):
    rng = random.Random(0)
    rex = robot(**CARDS, body={"kind": "sim"}, soda={"babble_steps": 10**6, "options_steps": 10**6, "success_goal": 1})
    rex.start().teach_cards(star="wag")
    rex.ask("mode", mode="babble")
    rex.until(lambda status: status["soda"]["steps"] > 500)
    rex.ask("mode", mode="task")
    rex.until(lambda status: status["soda"]["learned"], 120)
    rex.ask("show", card="star")
    answered = 0
    rex.ask("rename", cue="star", name="0")
    for kill in range(KILLS):
        if rex.status["mode"] == "stopped":
            rex.ask("release")
        rex.ask("mode", mode="idle")
        steps, mode = rex.status["soda"]["steps"], list(MODES)[kill % len(MODES)]
        rex.ask("mode", mode=mode)
        threading.Timer(rng.uniform(0, 0.15), rex.process.kill).start()
        try:
            while True:
                rex.ask("rename", cue=str(answered), name=str(answered + 1))
                answered += 1
                rex.pause(rng.choice([0, 0.02]))
        except Refusal:
            rex.restart()
        status = rex.status
        (name, action), *_ = rex.actions.items()
        assert int(name) - answered in (0, 1) and action == "wag"
        assert status["mode"] == mode or (mode in ("task", "execute") and status["mode"] == "idle")
        assert status["soda"]["steps"] >= steps and status["soda"]["learned"] and status["health"]["state"] == "ok"
        answered = int(name)
