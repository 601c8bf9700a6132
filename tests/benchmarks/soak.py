"""Thirty days on a clock of our own: the real loop, threads and state file, with a simulated camera and world."""

import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

from daemon.config.file import ConfigFile
from daemon.config.settings import Settings
from daemon.core.command import Request
from daemon.core.commands.parsing import read_line
from daemon.core.loop import Loop
from daemon.wiring import ACTIVITIES
from hw.sensors.camera import Frame
from hw.sensors.cards import CARDS

DAYS, SODA_STEPS_A_DAY, SECONDS_A_STEP = int(sys.argv[1]) if sys.argv[1:] else 30, 5_000, 1.5
TABLE = {
    "camera": {"source": "sim"},
    "body": {"kind": "sim"},
    "otp": {"front_end": "shape"},
    "soda": {"task_steps": SODA_STEPS_A_DAY, "success_goal": 1},
}


class Month:
    """A frame takes 1/15 s of its time, and a primitive as long as on a robot."""

    def __init__(self, folder):
        self.now, self.rng = 0.0, np.random.default_rng(0)
        self.loop = loop = Loop(
            Settings(ConfigFile(Path(folder, "otp.toml"), TABLE)), ACTIVITIES, clock=lambda: self.now
        )
        camera, world = loop.devices.camera, loop.devices.body
        start = world.start
        camera.frame = lambda *_: (
            time.sleep(0.001),
            self.pass_time(1 / 15),
            Frame(camera._showing.frame(), time.monotonic()),
        )[2]
        world.start = lambda primitive: (self.pass_time(SECONDS_A_STEP), start(primitive))
        loop.go_back()
        threading.Thread(target=loop.run, daemon=True).start()

    def pass_time(self, seconds):
        self.now += seconds

    def say(self, line):
        return self.loop.ask(Request(read_line(line))).result()

    def until(self, done):
        while not done():
            time.sleep(0.002)

    def hold(self, card, seconds):
        self.say(f"show {card}")
        end = self.now + seconds
        self.until(lambda: self.now > end)

    def lesson(self, card):
        self.say(f"forget {card}")
        self.say("mode observe")
        self.say(f"cue {card}")
        self.hold(card, 3)
        self.say("mode train")
        for _ in range(15):
            self.hold(card, 1.5)
            self.say("reward" if (self.loop.view.status["trial"] or {}).get("action") == "wag" else "punish")
        self.say("mode perform")
        for _ in range(10):
            self.hold(self.rng.choice(["", *CARDS]), 1)

    def day(self, number):
        for card in self.rng.choice(CARDS[:12], 4):
            self.lesson(card)
        self.say("mode task" if number else "mode babble")
        self.until(lambda: self.loop.view.status["mode"] == "idle")
        self.now = 86_400 * (number + 1)
        time.sleep(1.5)


def of_this_process(file, key):
    return next(
        int(line.split()[1]) for line in Path("/proc/self", file).read_text().splitlines() if line.startswith(key)
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=".") as folder:
        month = Month(folder)
        print("| day | resident MB | state file MB | MB written | seconds taken | task success |")
        for day in range(DAYS):
            written, start = of_this_process("io", "wchar"), time.monotonic()
            month.day(day)
            sizes = of_this_process("status", "VmRSS") * 1024, month.loop.directory.file.stat().st_size
            figures = [
                *(size / 1e6 for size in (*sizes, of_this_process("io", "wchar") - written)),
                time.monotonic() - start,
            ]
            print(
                day + 1,
                *(f"{figure:.0f}" for figure in figures),
                month.loop.view.status["soda"]["success_rate"],
                sep=" | ",
                flush=True,
            )
