"""A command changes only what the person meant, and whatever it starts comes to an end."""

import json
import os
import pty
import signal
import subprocess
import sys

import numpy as np
import pytest

from hw.sensors.cards import Showing
from tests.rig.broker import eventually
from tests.rig.robot import CARDS, OTP, environment

LAMP = {"name": "lamp", "steps": [{"topic": "house/lamp", "payload": "TOGGLE"}]}
CHARGE = {"name": "charge", "steps": [{"trick": "wag"}]}
PATIENT = {"camera": {"source": "sim"}, "otp": {"front_end": "shape", "feedback_seconds": 30}}


def reload(rex, **table):
    rex.configure(**table)
    rex.process.send_signal(signal.SIGHUP)
    names = [action["name"] for action in table["actions"]]
    return rex.until(lambda status: status["actions"][: len(names)] == names)


def test_undo_takes_back_one_thing_of_the_learner_in_use(robot):
    rex = robot(**CARDS, body={"kind": "sim"}).start().teach_cards(star="wag", ring="rest", moon=None, fist=None)
    rex.ask("assign", cue="star", action="bark")
    assert rex.restart().ask("undo").items() >= {"undone": "assign", "cue": "star", "action": "bark"}.items()
    assert "no feedback" in rex.refusal("undo")
    for verb, arguments in [
        ("forget", {"cue": "moon"}),
        ("merge", {"cue": "fist", "into": "ring"}),
        ("reset", {"learner": "soda"}),
        ("mode", {"mode": "babble"}),
    ]:
        rex.ask("assign", cue="star", action="wag")
        rex.ask(verb, **arguments)
        assert "no feedback" in rex.refusal("undo"), verb
    rex.ask("mode", mode="idle")
    assert "SODA" in rex.refusal("undo")
    assert rex.actions == {"star": "wag", "ring": "rest"}


def test_an_id_that_is_used_again_is_a_repeat_only_while_nothing_has_changed(robot):
    rex = robot(**CARDS).start().teach_cards(star=None)

    def send(verb, request_id, **arguments):
        rex.ask(verb, id=request_id, **arguments)
        return rex.status["mode"]

    assert [send("mode", "1", mode="idle"), send("mode", "2", mode="observe")] == ["idle", "observe"]
    assert [send("mode", "1", mode="idle"), send("mode", "1", mode="observe")] == ["idle", "observe"]
    assert [send("next", "3"), send("next", "3")] == ["train", "train"]
    rex.restart()
    assert [send("next", "3"), send("next", "4"), send("next", "3")] == ["train", "perform", "observe"]


def test_a_script_that_rewards_under_one_id_is_heard_at_each_trial(robot):
    rex = robot(**PATIENT).start().teach_cards(star=None)
    rex.ask("show", card="star")
    rex.ask("mode", mode="train")
    for _ in range(3):
        trial = rex.event("action")["trial"]
        assert rex.ask("reward", id="1")["trial"] == trial


@pytest.mark.parametrize("profile", ["default", "paper"])
def test_a_cue_keeps_its_action_when_the_list_of_actions_changes(robot, profile):
    rex = robot(**CARDS, profile=profile).start()
    teacher = rex.card_teacher()
    teacher.paper = profile == "paper"
    teacher.observe(["fist", "open-hand"], naming=False)
    first, second, *others = rex.actions
    for cue in others:
        rex.ask("forget", cue=cue)
    rex.ask("assign", cue=first, action="wag")
    rex.ask("assign", cue=second, action="bark")
    assert reload(rex, actions=[CHARGE, LAMP])["actions"] == ["charge", "lamp", "bark", "wag"]
    assert rex.restart().actions == {first: "wag", second: "bark"}
    rex.ask("assign", cue=second, action="charge")
    rex.ask("assign", cue=second, action="lamp")
    assert reload(rex, actions=[{"name": "sit"}, CHARGE])["actions"] == ["sit", "charge", "wag"]
    assert rex.actions == rex.restart().actions == {first: "wag", second: None}
    reload(rex, actions=[LAMP, {"name": "wag"}])
    assert rex.actions == {first: "wag", second: "lamp"}
    reload(rex, actions=[CHARGE])  # the owner's own wag has gone, and the default one must not take its place
    assert rex.actions == {first: None, second: None}


def test_a_reload_may_remove_the_action_of_a_trial(robot):
    rex = robot(**CARDS, actions=[{"name": "first", "steps": [{"wait": 30}]}]).start().teach_cards(star=None)
    rex.ask("show", card="star")
    rex.ask("mode", mode="train")
    for count in range(12):
        rex.configure(actions=[{"name": f"action {count}", "steps": [{"wait": 30}]}])
        rex.process.send_signal(signal.SIGHUP)
        rex.until(lambda status, count=count: status["trial"] and status["trial"]["action"] == f"action {count}")


def test_a_cue_left_in_view_does_not_act_again(robot, tmp_path):
    star, wall = (Showing(card, np.random.default_rng(0)).frame() for card in ("star", None))
    rex = robot(**CARDS, actions=[LAMP], body={"kind": "sim"}).start().teach_cards(star="lamp")
    rex.json("export", tmp_path / "rex.otp")
    rex.configure(camera={"source": "frame.bmp"})
    rex.hold_up(star)
    rex.restart().ask("mode", mode="perform")
    assert rex.event("action")
    for interrupt in rex.restart, lambda: rex.ask("reset", learner="soda"), lambda: rex.json("import", "../rex.otp"):
        interrupt()
        rex.until(lambda status: status["cue"] == "star")
        assert rex.event("action", 1) is None
    rex.hold_up(wall)
    rex.pause(2.2)
    rex.hold_up(star)
    assert rex.event("action")


def test_a_pulse_ends_with_its_action(robot):
    rex = robot(**PATIENT, actions=[{"name": "feed", "steps": [{"pulse": 23, "seconds": 60}]}])
    pins, command = rex.folder / "pins", [sys.executable, "-m", "tests.rig.pins", "run", "--config", rex.config]
    with (rex.folder / "log").open("a") as log:
        rex.process = subprocess.Popen(command, stderr=log, env=environment(PINS=pins))
    rex.connect().teach_cards(star="feed")
    for mode, verb, arguments in [
        ("perform", "mode", {"mode": "idle"}),
        ("perform", "punish", {}),
        ("train", "punish", {}),
        ("train", "assign", {"cue": "star", "action": "feed"}),
        ("perform", "reset", {"learner": "otp"}),
    ]:
        rex.ask("show", card="star")
        rex.ask("mode", mode=mode)
        eventually(lambda: json.loads(pins.read_text()) == [23])
        rex.ask("show")
        rex.until(lambda status: status["cue"] is None)
        rex.ask(verb, **arguments)
        eventually(lambda: json.loads(pins.read_text()) == [])
        rex.remote.ask("undo")  # in perform, punish also says that this was not the cue
        rex.ask("mode", mode="idle")
        rex.remote.ask("assign", {"cue": "star", "action": "feed"})


def test_the_daemon_ends_with_its_terminal(robot):
    rex, (screen, terminal) = robot(**CARDS), pty.openpty()
    command = ["setsid", "--ctty", *OTP, "run", "--config", rex.config]
    rex.process = subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal, env=environment())
    os.close(terminal)
    rex.connect()
    reload(rex, actions=[LAMP])
    os.close(screen)
    assert rex.process.wait(30) == 0
