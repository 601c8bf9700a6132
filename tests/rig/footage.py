"""Real video, where the shared folder and Debian's `opencv-doc` have it."""

import gzip
import os
from pathlib import Path

import numpy as np

from algorithms.otp.learner import CueLearner
from algorithms.otp.playback import Player
from hw.sensors.video import read_video
from tests.rig.classroom import ACTIONS
from tests.rig.photos import CUES

FOOTAGE = CUES.parent / "footage"
OPENCV_CLIPS = Path(os.environ.get("OTP_TEST_OPENCV_CLIPS") or "/usr/share/doc/opencv-doc/opencv4/html")


def clip(path, start=0.0, end=np.inf, rate=15):
    for time, image in read_video(Path(path), rate):
        if time >= end:
            return
        if time >= start:
            yield time - start, image


def opencv_clip(name, folder):
    (folder / name).write_bytes(gzip.decompress((OPENCV_CLIPS / f"{name}.gz").read_bytes()))
    return folder / name


def still(image, seconds, rate=15):
    """As a picture file gives it: one and the same array."""
    return [(frame / rate, image) for frame in range(round(seconds * rate))]


def joined(*clips, rate=15):
    start = 0.0
    for part in clips:
        for time, image in part:
            yield start + time, image
        start += time + 1 / rate


class Pupil(Player):
    def __init__(self, front_end):
        super().__init__(CueLearner(False, front_end.layout, np.random.default_rng(0)), front_end)
        self.learner.trainer.actions = ACTIONS

    def learn(self, name, *items):
        """With an action. Gives the advice, if nothing was learned."""
        advice = self.teach(name, items)
        if advice is None:
            self.learner.trainer.assign(self.learner.number(name), "bark")
        return advice

    def acts(self, *clips, rate=15):
        return [decision.cue for _, decision in self.play("perform", joined(*clips, rate=rate), alone=True)]

    @property
    def kinds(self):
        self.refit()
        return {cue["name"]: cue["kind"] for cue in self.learner.summary()}
