"""Every interface, timed beside its floor in the same run. Arguments: the measures to take; all without any."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import cv2
import numpy as np

from algorithms.otp.trials import REWARD
from daemon.core.teaching import otp_sections
from daemon.state import store
from hw.create.emulator import CreateEmulator
from hw.create.packets import drive_wheels
from hw.pictures import read_picture
from hw.sim.cards import CARDS
from hw.sim.chassis import Chassis
from hw.sim.stage import Stage
from tests.benchmarks.recognition import default_front_end
from tests.benchmarks.teaching import filmed, hand
from tests.rig.broker import Mosquitto, eventually
from tests.rig.classroom import Classroom
from tests.rig.photos import CUES, files_by_cue, room
from tests.rig.robot import Robot, environment

OTP = str(Path(sys.executable).with_name("otp"))
ECHO = """
import sys, socket, paho.mqtt.client as mqtt
client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
client.on_message = lambda client, _, message: client.publish("otp/rex/response/echo", message.payload)
client.connect("127.0.0.1", int(sys.argv[1]))
client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
client.subscribe("echo")
client.loop_forever()
"""
rng = np.random.default_rng(2027)


def timed(work, count=300, pause=0.007):
    """Milliseconds: the median, and the 99th percentile."""
    seconds = []
    for _ in range(count):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
        time.sleep(pause)
    return 1000 * np.quantile(seconds, [0.5, 0.99])


def show(what, times):
    print(f"  {what}: {times[0]:.2f} ms, 99th percentile {times[1]:.2f}", flush=True)


def cpu_share(rex, seconds):
    def used():
        return sum(
            int((task / "schedstat").read_text().split()[0]) for task in Path(f"/proc/{rex.process.pid}/task").iterdir()
        )

    before = used()
    rex.pause(seconds)
    return (used() - before) / 1e9 / seconds


def megabytes(rex):
    return int(Path(f"/proc/{rex.process.pid}/statm").read_text().split()[1]) * 4096 / 1e6


class Bench(ExitStack):
    def __init__(self):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(dir=".")))
        self.broker = self.enter_context(closing(Mosquitto(self.folder))).start()

    def video(self, name, frames):
        film = cv2.VideoWriter(
            str(path := (self.folder / name).absolute()), cv2.VideoWriter.fourcc(*"MJPG"), 15, (640, 480)
        )
        for frame in frames:
            film.write(cv2.resize(frame, (640, 480)))
        film.release()
        return {"source": str(path)}

    def busy_camera(self):
        return self.video("busy.avi", filmed(hand("5", room(rng)), 6, sway=15))

    def robot(self, cues=0, **table):
        rex = self.enter_context(closing(Robot((self.folder / "rex").absolute(), self.broker.port, **table)))
        if cues:
            classroom, letters = Classroom(default_front_end()), list(files_by_cue(CUES / "letters").values())
            hands = [[classroom.front_end.look(read_picture(file)) for file in files[:10]] for files in letters]
            card = [classroom.front_end.look(next(classroom.card(CARDS[14], 1))) for _ in range(10)]
            classroom.dog.recogniser.teach([*(hands[cue % len(hands)] for cue in range(cues - 1)), card])
            for cue in classroom.dog.cues:
                classroom.dog.trainer.feedback(REWARD, classroom.dog.trainer.start(cue, None, 0).number, 0)
            rex.state.mkdir()
            snapshots = classroom.dog.snapshot(), classroom.dog.recogniser.snapshot()
            store.create(rex.state / "state.sqlite", dict(zip(otp_sections("default"), snapshots, strict=True)))
        return rex


def commands(bench, cues=24):
    rex = bench.robot(cues, camera=bench.busy_camera()).start()
    rex.ask("mode", mode="perform")
    rex.pause(3 + cues / 30)
    echo = bench.enter_context(subprocess.Popen([sys.executable, "-c", ECHO, str(bench.broker.port)]))
    bench.callback(echo.kill)
    rex.pause(1)
    client, heard = rex.remote._client, []
    client.on_message = lambda _, __, message: "/response/" in message.topic and heard.append(message.payload)

    def round_trip(topic, payload=""):
        heard.clear()
        client.publish(topic, payload)
        rex.remote.wait(lambda: heard, 5)
        assert topic == "echo" or heard[0].startswith(b'{"ok": true'), heard

    page, ids = HTTPConnection("127.0.0.1", urlsplit(rex.remote.status["page"]).port), iter(range(10**6))
    with (bench.folder / "floor").open("wb", buffering=0) as file:
        show("a bare fsync", timed(lambda: (file.write(bytes(4096)), os.fsync(file.fileno()))))
    show("a bare paho echo", timed(lambda: round_trip("echo", "{}")))
    show("status", timed(lambda: round_trip("otp/rex/cmd/status")))
    for verb, arguments in {
        "feedback": lambda n: ("reward" if n % 2 else "punish", {"trial": 1}),
        "assign": lambda n: ("assign", {"cue": "cue-2", "action": "wag"}),
        "config": lambda n: ("config", {"set": {"otp.feedback_seconds": 1 + n % 5}}),
    }.items():

        def send(arguments=arguments):
            verb, fields = arguments(number := next(ids))
            round_trip(f"otp/rex/cmd/{verb}", json.dumps({**fields, "id": number}))

        show(verb, timed(send))
    for method, path, body in ("GET", "/api/view", None), ("POST", "/api/cmd/reward", "1"):
        show(
            f"page {path}",
            timed(lambda m=method, p=path, b=body: (page.request(m, p, b, {"X-Otp": "1"}), page.getresponse().read())),
        )
    print(f"  memory: {megabytes(rex):.0f} MB")
    for words in (
        [sys.executable, "-c", "import paho.mqtt.client"],
        [OTP, "status"],
        [OTP, "reward", "1"],
        [OTP, "export", "x"],
    ):
        show(
            " ".join(words[1:]),
            timed(lambda w=words: subprocess.run(w, cwd=rex.folder, check=True, capture_output=True), 7),
        )


def commands_at_200_cues(bench):
    commands(bench, 200)


def idling(bench):
    rex = bench.robot(24, camera=bench.video("empty.avi", filmed(room(rng), 10))).start()
    rex.pause(4)
    print(f"  idle: {cpu_share(rex, 8):.2%} of a core")
    rex.ask("mode", mode="perform")
    rex.pause(4)
    print(f"  watching an empty room: {cpu_share(rex, 10):.1%}, decoding 640 x 480 video included")


def starting(bench):
    rex, systemd = bench.robot(24), bench.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    systemd.bind("")
    told = environment(NOTIFY_SOCKET="@" + systemd.getsockname()[1:].decode(), OPENBLAS_NUM_THREADS=1)

    def start():
        with subprocess.Popen([OTP, "run"], cwd=rex.folder, env=told, stderr=subprocess.DEVNULL) as daemon:
            while systemd.recv(4096) != b"READY=1":
                pass
            daemon.send_signal(signal.SIGKILL)

    imports = [sys.executable, "-c", "import numpy, cv2, paho.mqtt.client; from pydantic import BaseModel"]
    show("importing NumPy, OpenCV, pydantic and paho", timed(lambda: subprocess.run(imports, env=told), 9))
    show("start to ready", timed(start, 9))


def stopping(bench):
    """A Create's stream carries its buttons, so a press is timed from the frame that holds it."""
    body, buttons = {"kind": "create2", "port": "port"}, [{"base": "spot", "press": "stop"}]
    rex = bench.robot(24, camera=bench.busy_camera(), body=body, buttons=buttons)
    stage = bench.enter_context(closing(Stage(CreateEmulator(Chassis()), rex.folder)))
    refitting = "from tests.benchmarks.refitting import keep_refitting; keep_refitting(); import daemon.__main__"
    rex.process = subprocess.Popen(
        [sys.executable, "-c", refitting, "run"], cwd=rex.folder, env=environment(), stderr=subprocess.DEVNULL
    )
    rex.connect().until(lambda status: status["health"]["base"] == "ok", 60)
    rex.pause(8)
    cycle, pressed = stage.controller.cycle, []
    stage.controller.cycle = lambda: (pressed.append(time.monotonic()) if stage.controller.buttons else None, cycle())[
        1
    ]
    for way in "MQTT", "button":
        delays = []
        for _ in range(100):
            rex.ask("mode", mode="observe")
            rex.pause(rng.uniform(0.1, 0.17))
            stage.heard, pressed[:] = [], [time.monotonic()] * (way == "MQTT")
            rex.ask("stop") if way == "MQTT" else stage.controller.buttons.add("spot")
            delays.append(
                eventually(lambda: [at for at, data in stage.heard if drive_wheels(0, 0) in data])[0] - pressed[0]
            )
            stage.controller.buttons.clear()
            rex.until(lambda status: status["mode"] == "stopped")
            rex.ask("release")
        show(f"stop by {way}, to the wire", 1000 * np.quantile(delays, [0.5, 0.99]))


def pages(bench):
    """The loop is at its busiest when it babbles in a simulated world, with no refit."""
    soda = {"babble_steps": 10**9}
    rex = bench.robot(profile="paper", camera={"source": "sim"}, body={"kind": "sim"}, soda=soda).start()
    port, open_pages, turns = (
        urlsplit(rex.until(lambda status: status["page"])["page"]).port,
        [0],
        {0: [], 5: [], "stalled": []},
    )
    rex.ask("mode", mode="babble")

    def page(path, pause):
        connection = HTTPConnection("127.0.0.1", port)
        while rex.process.poll() is None and open_pages:
            if open_pages[0] == 5:
                connection.request("GET", path)
                connection.getresponse().read()
            time.sleep(pause)

    for _ in range(5):
        for path, pause in ("/api/view", 0.2), ("/api/soda", 1):
            threading.Thread(target=page, args=(path, pause), daemon=True).start()
    for state in list(turns) * 4:
        with socket.create_connection(("127.0.0.1", port)) as stalled:
            stalled.sendall(b"GET /api/frame HTTP/1.1\r\nHost: localhost\r\n\r\n" * 10 * (state == "stalled"))
            open_pages[0] = state
            rex.pause(0.3)
            before = rex.status["soda"]["steps"]
            rex.pause(2)
            turns[state].append(rex.status["soda"]["steps"] - before)
    open_pages.clear()
    print(f"  five pages slow it by {1 - np.median(turns[5]) / np.median(turns[0]):.1%}", end=", ")
    print(f"a stalled one by {1 - np.median(turns['stalled']) / np.median(turns[0]):.1%}")


if __name__ == "__main__":
    for measure in commands, commands_at_200_cues, idling, starting, stopping, pages:
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(measure.__name__, flush=True)
            with Bench() as bench:
                measure(bench)
