"""Whatever happens to the disk and the state file."""

import shutil
import socket
import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.rig.broker import eventually
from tests.rig.disk import Disk
from tests.rig.robot import CARDS

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_a_second_daemon_is_refused(robot):
    rex = robot(**CARDS).start()
    second = rex.cli("run")
    assert second.returncode == 1 and "already running" in second.stderr
    assert rex.json("doctor")["ok"]


@pytest.mark.parametrize("state", ["full", "readonly"])
def test_a_disk_that_takes_no_writes(robot, state):
    disk = Disk(rex := robot(**CARDS))
    rex.start().teach_cards(star="wag")
    with disk.being(state):
        assert "cannot save" in rex.refusal("rename", cue="star", name="first")
        assert "nothing was changed" in rex.refusal("rename", cue="first", name="second")
        assert rex.ask("stop")["mode"] == "stopped"
        rex.until(lambda status: "cannot save" in status["health"]["state"])
        assert rex.restart().actions == {"star": "wag"}
        assert rex.status["mode"] == "stopped"
    eventually(lambda: rex.remote.ask("rename", {"cue": "star", "name": "third"})["ok"])
    assert rex.restart().actions == {"third": "wag"}


def test_a_slow_disk_delays_only_the_answers(robot):
    disk = Disk(rex := robot(**CARDS))
    rex.start().teach_cards(star="wag")
    rex.ask("show", card="star")
    with disk.being("slow"):
        rex.remote._answers.clear()
        rex.remote._client.publish("otp/rex/cmd/mode", '{"mode": "perform", "id": "slow"}')
        assert rex.event("action")["action"] == "wag"
        rex.until(lambda status: "slow" in status["health"]["state"])
        assert "slow" not in rex.remote._answers
    assert rex.remote.wait(lambda: "slow" in rex.remote._answers, 10)


def test_a_slow_backup_does_not_starve_the_watchdog(robot, cleanup):
    disk, systemd = Disk(rex := robot(**CARDS)), cleanup(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    systemd.bind("")
    systemd.settimeout(5)
    rex.env |= {"NOTIFY_SOCKET": "@" + systemd.getsockname()[1:].decode(), "WATCHDOG_USEC": 2_000_000}
    fed = []

    def listen():
        with suppress(OSError):
            while news := systemd.recv(4096):
                fed.extend([news] * (news == b"WATCHDOG=1"))

    threading.Thread(target=listen, daemon=True).start()
    rex.start().teach_cards(star="wag")
    with disk.being("slow"):
        rex.remote._client.publish("otp/rex/cmd/reset", "otp")
        eventually(lambda: list(rex.state.glob("backups/.*partial")))
        before = len(fed)
        eventually(lambda: len(fed) >= before + 3)
        assert not list(rex.state.glob("backups/*.otp"))
    rex.until(lambda status: not status["cues"])


def test_a_wall_clock_that_jumps_by_years_changes_nothing(robot):
    disk = Disk(rex := robot(**CARDS))
    rex.start().teach_cards(star=None)
    for era, action in ("future", "wag"), ("past", "bark"):
        with disk.being(era):
            rex.card_teacher().train({"star": action})
            assert rex.card_teacher().examine({"star": action}) and rex.status["healthy"]


def test_a_power_cut_loses_nothing_that_was_answered(robot):
    disk = Disk(rex := robot(**CARDS))
    rex.start().teach_cards(star="wag")
    for verb, arguments, mode, actions in [
        ("assign", {"cue": "star", "action": "bark"}, "idle", {"star": "bark"}),
        ("stop", {}, "stopped", {"star": "bark"}),
        ("release", {}, "idle", {"star": "bark"}),
        ("mode", {"mode": "perform"}, "perform", {"star": "bark"}),
        ("forget", {"cue": "star"}, "idle", {}),
    ]:
        rex.ask(verb, **arguments)
        rex.kill()
        disk.drop_unsynced_writes()
        assert (rex.start().status["mode"], rex.actions, rex.status["health"]["state"]) == (mode, actions, "ok")


@pytest.mark.parametrize("damage", [lambda b: bytes(len(b)), lambda b: b[: len(b) // 2], lambda b: b""])
def test_the_snapshot_takes_over_from_a_damaged_state_file(robot, damage):
    rex = robot(**CARDS).start().teach_cards(star="wag")
    rex.ask("stop")
    rex.terminate()
    file = rex.state / "state.sqlite"
    file.write_bytes(damaged := damage(file.read_bytes()))
    assert rex.start().actions == {"star": "wag"}
    assert rex.status["mode"] == "stopped" and "snapshot took over" in rex.status["health"]["state"]
    assert (rex.state / "state.sqlite.damaged-1").read_bytes() == damaged
    assert rex.restart().actions == {"star": "wag"}


def test_state_from_a_newer_version_is_refused_untouched(robot):
    rex = robot(**CARDS)
    rex.json("config", "set", "otp.feedback_seconds=2")
    with closing(sqlite3.connect(rex.state / "state.sqlite")) as database:
        database.execute("PRAGMA user_version=99")
    before = {file.name: file.read_bytes() for file in rex.state.iterdir()}
    done = rex.cli("run")
    assert done.returncode == 1 and "newer otp" in done.stderr
    assert {file.name: file.read_bytes() for file in rex.state.iterdir()} == before


def test_the_state_of_format_1_opens_whole(robot):
    rex = robot(**CARDS, body={"kind": "sim"})
    rex.state.mkdir()
    shutil.copy(FIXTURES / "state-1.sqlite", rex.state / "state.sqlite")
    assert rex.json("evaluate", "--episodes", "20")["successes"] >= 15
    status = rex.start().status
    assert (status["mode"], status["healthy"]) == ("perform", True)
    assert rex.ask("config")["settings"]["otp.feedback_seconds"]["value"] == 2
    assert rex.card_teacher().examine({"star": "wag", "ring": "bark"})
    rex.ask("mode", mode="task")
    rex.until(lambda now: now["soda"]["steps"] > status["soda"]["steps"] + 1500, 60)
    rex.ask("config", set={"profile": "paper"})
    rex.ask("mode", mode="idle")
    assert rex.restart().card_teacher().examine({"fist": "wag"})
    assert rex.status["soda"]["learned"] == ["fetch-red"]


def test_export_and_import_move_the_same_decisions(robot, tmp_path):
    rex = robot(**CARDS).start().teach_cards(star="wag", ring="bark")
    rex.json("export", export := tmp_path / "rex.otp")
    fido = robot("fido", name="fido", **CARDS).start().teach_cards(moon="rest")
    with closing(sqlite3.connect(tmp_path / "foreign")) as database:
        database.execute("CREATE TABLE other (x)")
    (tmp_path / "cut").write_bytes(export.read_bytes()[:-100])
    (tmp_path / "flipped").write_bytes(export.read_bytes().replace(b"JFIF", b"JFIG"))
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate(1 << 30)
    for name, cause in {"foreign": "not an otp", "cut": "cut off", "flipped": "checksum", "huge": "too large"}.items():
        done = fido.cli("import", tmp_path / name)
        assert done.returncode == 1 and cause in done.stderr
    assert fido.actions == {"moon": "rest"}

    fido.ask("stop")
    backup = fido.json("import", export)["backup"]
    assert fido.restart().status["mode"] == "stopped"
    fido.ask("release")
    assert fido.card_teacher().examine({"star": "wag", "ring": "bark"})
    fido.terminate()
    fido.json("import", backup)
    assert fido.start().actions == {"moon": "rest"}
    backup = fido.json("reset", "otp")["backup"]
    assert fido.restart().actions == {}
    fido.json("import", backup)
    assert fido.actions == {"moon": "rest"}
