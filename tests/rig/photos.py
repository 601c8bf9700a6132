"""Real photos of cues, where the shared folder has them, and ways to spoil a picture."""

import os
from pathlib import Path

import cv2
import numpy as np

from hw.sensors.cards import Showing, figure

CUES = Path(os.environ.get("OTP_TEST_CUES") or Path(__file__).parents[3] / "shared" / "cues")


def files_by_cue(folder):
    return {cue.name: sorted(cue.iterdir()) for cue in sorted(Path(folder).iterdir()) if cue.is_dir()}


def card_folder(folder, cards, count=5):
    """As `otp teach` takes it."""
    rng = np.random.default_rng(0)
    for card in cards:
        (folder / card).mkdir(parents=True)
        for index in range(count):
            cv2.imwrite(str(folder / card / f"{index}.png"), Showing(card, rng).frame())
    return folder


def perturbed(image, rng):
    """As another camera would see it: aslant, blurred, tinted, noisy, compressed. Teaching adds no such copies."""
    size = image.shape[1::-1]
    corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]])
    moved = corners + rng.uniform(-0.12, 0.12, (4, 2))
    aslant = cv2.getPerspectiveTransform(np.float32(corners * size), np.float32(moved * size))
    seen = cv2.warpPerspective(image, aslant, size, borderMode=cv2.BORDER_REPLICATE)
    seen = cv2.GaussianBlur(seen, (0, 0), rng.uniform(0.001, 0.004) * max(size))
    seen = noisy(255 * (seen / 255) ** rng.uniform(0.75, 1.35) * rng.uniform(0.93, 1.07, 3), rng)
    return cv2.imdecode(cv2.imencode(".jpg", seen, [cv2.IMWRITE_JPEG_QUALITY, 50])[1], cv2.IMREAD_COLOR)


def noisy(image, rng, sigma=4):
    return np.clip(image + sigma * rng.standard_normal(image.shape, np.float32), 0, 255).astype(np.uint8)


def room(rng):
    """A drawn room: a wall with a gradient of light, and overlapping furniture."""
    scene = np.linspace(*rng.uniform(90, 210, 2), 320)[None, :, None] * rng.uniform(0.85, 1.1, 3) * np.ones((240, 1, 1))
    for _ in range(25):
        corner, size = rng.integers(-30, (320, 240)), rng.integers(8, 90, 2)
        colour = rng.uniform(30, 220) + rng.uniform(-30, 30, 3)
        cv2.rectangle(scene, corner.tolist(), (corner + size).tolist(), colour.tolist(), int(rng.choice([-1, -1, 2])))
    return cv2.GaussianBlur(scene, (0, 0), 0.8).astype(np.uint8)


def held_up(card, scene, rng):
    """The card's figure on a sheet of paper, held before the scene."""
    ink = figure(card)[..., None] / 255
    sheet = np.pad((1 - ink) * 235 + ink * (60, 40, 30), ((25, 25), (25, 25), (0, 0)), constant_values=235)
    placing = cv2.getRotationMatrix2D((125, 125), rng.uniform(-10, 10), rng.uniform(0.45, 0.7))
    placing[:, 2] += (35 + rng.uniform(-50, 50), -5 + rng.uniform(-25, 25))
    sheet = (sheet * rng.uniform(0.7, 1.05)).astype(np.uint8)
    return cv2.warpAffine(sheet, placing, (320, 240), scene.copy(), borderMode=cv2.BORDER_TRANSPARENT)
