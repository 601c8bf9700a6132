"""Every command run with one config reaches the same robot, or refuses."""

import pytest
import tomlkit

from daemon.common.errors import Refusal
from daemon.config.file import read_config
from daemon.interfaces.cli import target
from daemon.interfaces.cli.local_client import LocalClient
from daemon.interfaces.cli.target import Target
from daemon.interfaces.cli.verbs import ask
from tests.rig.robot import CARDS, ROOT


@pytest.fixture
def rex(robot):
    """The real robot, with a cue and a backup."""
    rex = robot(**CARDS).start().teach_cards(star="wag")
    rex.json("export", "good.otp")
    return rex


def test_other_configs_of_the_same_name_leave_the_robot_alone(rex, robot):
    backup = rex.folder / "good.otp"
    good = backup.read_bytes()
    checkout = robot("checkout", **tomlkit.parse((ROOT / "otp.toml").read_text()).unwrap())
    checkout.configure(mqtt={"port": rex.port}, camera={"source": "sim"})
    for line in (
        "status",
        "watch",
        "config",
        "page",
        "doctor",
        "report",
        "calibrate red",
        f"export {backup}",
        f"import {backup}",
    ):
        done = checkout.cli(*line.split())
        assert done.returncode == 1 and f"--config {rex.config}" in done.stderr, line

    simulator = robot("simulator", body={"kind": "sim"})
    for line in "reset otp", "mode observe", f"export {backup}":
        assert simulator.cli(*line.split()).returncode == 1, line
    assert not checkout.state.exists() and not simulator.state.exists()
    simulator.json("config", "set", "soda.seed=3")
    simulator.json("reset", "otp")
    assert "learned nothing" in simulator.cli("export", backup).stderr

    beside = rex.folder / "sim.toml"  # so it has the robot's state directory too
    beside.write_text(simulator.config.read_text())
    with pytest.raises(Refusal, match=r"a state\.directory of its own"):
        ask(beside, "reset", {"learner": "otp"}, without_daemon=True)

    assert (rex.actions, rex.status["mode"], backup.read_bytes()) == ({"star": "wag"}, "idle", good)
    assert rex.ask("config")["settings"]["soda.seed"]["value"] == 0
    assert "another rex" in simulator.json("stop")["warning"] and rex.status["mode"] == "stopped"

    rex.terminate()
    assert f"--config {rex.config}" in checkout.cli("import", backup).stderr and not checkout.state.exists()


def test_a_name_and_a_broker_reach_the_robot_but_make_no_state(rex, robot):
    laptop = robot("laptop")
    assert laptop.json("mode", "observe")["mode"] == rex.status["mode"] == "observe"
    assert laptop.cli("export", "x.otp").returncode == 1
    rex.ask("reset", learner="otp")
    assert "learned nothing" in rex.cli("export", "good.otp").stderr
    rex.terminate()
    for line in "reset otp", "config set soda.seed=1", f"import {rex.folder}/good.otp":
        assert laptop.cli(*line.split()).returncode == 1, line
    assert list(laptop.folder.iterdir()) == [laptop.config]
    assert rex.json("import", "good.otp")["cues"] == 1


def test_with_no_broker_the_installed_service_is_named_and_can_be_stopped(robot, broker, monkeypatch):
    service, checkout = robot(**CARDS).start(), robot("checkout", **CARDS)
    service.until(lambda status: status["page"])
    monkeypatch.setattr(target, "SYSTEM_FILE", service.config)
    broker.close()
    file = read_config(checkout.config)
    for command in lambda: LocalClient(file), lambda: Target(file).ask("status", {}):
        with pytest.raises(Refusal, match=f"--config {service.config}"):
            command()
    assert Target(file).stop()["ok"] and service.json("status")["mode"] == "stopped"


def test_stop_works_with_a_config_that_was_broken_since_the_start(robot):
    rex = robot(**CARDS).start()
    rex.until(lambda status: status["page"])
    rex.config.write_text("half an [edit")
    assert rex.cli("status").returncode == 2
    assert rex.json("stop")["mode"] == rex.status["mode"] == "stopped"
