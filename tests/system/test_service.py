"""The daemon under a supervisor, and its config while it runs."""

import json
import signal
import socket
import subprocess
import sys

import pytest

from tests.rig.broker import eventually
from tests.rig.robot import CARDS, ROOT, environment


def test_systemd_is_told_of_readiness_progress_and_reloads(robot, broker, cleanup):
    rex = robot(**CARDS)
    systemd = cleanup(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    systemd.bind("")
    systemd.settimeout(30)
    rex.env |= {"NOTIFY_SOCKET": "@" + systemd.getsockname()[1:].decode(), "WATCHDOG_USEC": 2_000_000}

    def hear(news):
        while not systemd.recv(4096).decode().startswith(news):
            pass

    rex.launch()
    hear("READY=1")
    hear("WATCHDOG=1")
    rex.connect().ask("mode", mode="observe")
    hear("STATUS=observe")
    rex.configure(otp={"front_end": "shape", "feedback_seconds": 7}, camera={"source": "other.jpg"})
    rex.process.send_signal(signal.SIGHUP)
    hear("RELOADING=1\nMONOTONIC_USEC=")
    hear("READY=1")
    rex.until(lambda status: status["restart_needed"] == ["camera.source"])
    rex.config.write_text("[otp]\nfeedback_second = 1")
    rex.process.send_signal(signal.SIGHUP)
    hear("READY=1")
    rex.until(lambda status: "otp.feedback_seconds" in status["health"].get("config", ""))
    assert json.loads(broker.retained("otp/rex/config"))["otp"]["feedback_seconds"] == 7
    rex.process.terminate()
    hear("STOPPING=1")
    assert rex.process.wait() == 0


def test_live_settings_last_until_the_file_is_edited(robot):
    rex = robot(**CARDS).start()
    typed = rex.config.read_text()

    def setting():
        return tuple(rex.json("config")["settings"]["otp.feedback_seconds"].values())[:2]

    assert "only in the config file" in rex.refusal("config", set={"otp.feedback_seconds": 9, "safety.max_speed": 0.5})
    assert setting() == (1, "file")
    rex.json("config", "set", "otp.feedback_seconds=2.5")
    rex.restart()
    assert setting() == (2.5, "set") and rex.config.read_text() == typed
    for value in 4, 1:
        rex.configure(otp={"front_end": "shape", "feedback_seconds": value})
        rex.restart().ask("mode", mode="idle")
        assert setting() == (value, "file")


@pytest.mark.parametrize("thread", ["vision", "store"])
def test_a_dead_thread_ends_the_daemon_loudly(robot, thread):
    rex = robot(**CARDS)
    broken = {"vision": "hw.sensors.card_camera.CardCamera.frame", "store": "daemon.state.store.Store.write"}[thread]
    script = f"from unittest.mock import patch; patch({broken!r}, side_effect=KeyError).start(); import daemon.__main__"
    command = [sys.executable, "-c", script, "run", "--config", rex.config]
    rex.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment())
    rex.connect().remote._client.publish("otp/rex/cmd/mode", "observe")
    assert f"the {thread} thread has died" in rex.process.communicate(timeout=20)[1]
    assert rex.process.returncode == 1


def test_a_bad_picture_is_named_until_it_is_replaced(robot):
    rex = robot(camera={"source": "frame.jpg"}, otp={"front_end": "shape"})
    (rex.folder / "frame.jpg").write_text("no picture")
    rex.start().until(lambda status: "frame.jpg: not a picture" in status["health"]["camera"])
    doctor = rex.cli("doctor")
    assert doctor.returncode == 1 and "FAIL  camera" in doctor.stdout
    (rex.folder / "frame.jpg").write_bytes((ROOT / "docs" / "page.png").read_bytes())
    rex.until(lambda status: status["healthy"])


def test_watch_prints_status_and_events(robot):
    rex = robot(**CARDS).start()
    command = [sys.executable, "-m", "daemon", "watch", "--json", "--config", rex.config]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment()) as watcher:
        try:
            assert json.loads(watcher.stdout.readline())["mode"] == "idle"
            rex.ask("stop")
            eventually(
                lambda: json.loads(watcher.stdout.readline()) == {"type": "mode", "mode": "stopped", "task": None}
            )
        finally:
            watcher.kill()
