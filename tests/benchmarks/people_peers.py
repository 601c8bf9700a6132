"""What people build on MediaPipe: landmarks, centred and scaled, with nearest neighbours or DTW.

Each peer comes in several settings. The benchmark tries them all on its test pictures, and reports the best.
"""

import os
import pickle
import subprocess
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

PYTHON = os.environ.get("OTP_TEST_MEDIAPIPE") or Path(__file__).parents[2] / ".venv/mediapipe/bin/python"
CONFIDENCES, NEIGHBOURS = (0.5, 0.1), (1, 3)
UPPER_BODY, ARMS, DTW_STEPS = [0, 11, 12, 13, 14, 15, 16, 23, 24], [13, 14, 15, 16], 40


def mediapipe(solution, items, still, **settings):
    """Photos are paths, and clips are lists of frames."""
    with tempfile.TemporaryDirectory() as scratch:
        paths = [str(item) if still else f"{scratch}/{index}.npy" for index, item in enumerate(items)]
        for path, frames in zip(paths, items, strict=True):
            if not still:
                np.save(path, frames)
        request = pickle.dumps({"solution": solution, "paths": paths, "still": still, "settings": settings})
        script, answer = Path(__file__).with_name("people_mediapipe.py"), Path(scratch, "answer")
        done = subprocess.run([PYTHON, "-P", script, answer], input=request, capture_output=True)
        if done.returncode:
            raise SystemExit(f"MediaPipe failed in {PYTHON}:\n{done.stderr.decode()[-2000:]}")
        return pickle.loads(answer.read_bytes())


def on_torso(points):
    shoulders, hips = points[[11, 12]].mean(axis=0), points[[23, 24]].mean(axis=0)
    return (points - shoulders) / np.linalg.norm((shoulders - hips)[:2])


def on_wrist(points, left):
    centred = (points - points[0]) * (-1 if left else 1, 1, 1)
    return centred / np.linalg.norm(centred)


def pairwise(points):
    distances = cdist(points, points)
    return distances / np.linalg.norm(distances)


def upright(points):
    x, y = points[9, :2] / np.linalg.norm(points[9, :2])
    return points @ [[y, x, 0], [-x, y, 0], [0, 0, 1]]


NORMALISATIONS = {
    "pose": {
        "upper body": lambda found: on_torso(found["image"])[UPPER_BODY, :2],
        "whole body": lambda found: on_torso(found["image"])[:, :2],
        "upper body in metres": lambda found: on_torso(found["world"])[UPPER_BODY],
    },
    "hands": {
        "2D": lambda found: on_wrist(found["image"], found["left"])[:, :2],
        "3D": lambda found: on_wrist(found["image"], found["left"]),
        "3D, unmirrored": lambda found: on_wrist(found["image"], False),
        "3D, upright": lambda found: upright(on_wrist(found["image"], found["left"])),
        "in metres": lambda found: on_wrist(found["world"], found["left"]),
        "joint distances": lambda found: pairwise(found["image"]),
    },
}


def photo_peers(solution, paths):
    """By setting: the distances between all the photos, infinite where nothing was found, and the neighbours to ask."""
    peers = {}
    for confidence in CONFIDENCES:
        found = mediapipe(solution, paths, still=True, min_detection_confidence=confidence)
        seen = [index for index, landmarks in enumerate(found) if landmarks]
        for (name, normalise), count in product(NORMALISATIONS[solution].items(), NEIGHBOURS):
            distances = np.full((len(paths), len(paths)), np.inf)
            if rows := [normalise(found[index]).ravel() for index in seen]:
                distances[np.ix_(seen, seen)] = cdist(rows, rows)
            peers[f"{name}, {count}-NN, confidence {confidence}"] = distances, count
    return peers


def clip_peers(taught, shown):
    """Likewise, from each shown clip to each taught one."""
    found = [frames for frames, _ in mediapipe("holistic", [*taught, *shown], still=False)]
    peers = {}
    for hand_weight, centred in product((0, 0.5, 1.5), (False, True)):
        tracks = [holistic_track(frames, hand_weight, centred) for frames in found]
        distances = np.array([[dtw(a, b) for b in tracks[: len(taught)]] for a in tracks[len(taught) :]])
        name = "arms" + f" and hands x{hand_weight}" * bool(hand_weight) + ", centred" * centred
        peers |= {f"{name}, {count}-NN": (distances, count) for count in NEIGHBOURS}
    return peers


def holistic_track(frames, hand_weight, centred):
    rows = []
    for body, *hands in frames:
        if body is not None:
            arms = (body[ARMS, :2] - body[[11, 12], :2].mean(axis=0)) / np.linalg.norm((body[11] - body[12])[:2])
            shapes = [np.zeros(42) if hand is None else on_wrist(hand, False)[:, :2].ravel() for hand in hands]
            rows.append(np.concatenate([arms.ravel(), hand_weight * np.concatenate(shapes)]))
    track = np.array(rows[:: max(1, len(rows) // DTW_STEPS)])
    return track - track.mean(axis=0) if centred and rows else track


def dtw(a, b):
    if not (len(a) and len(b)):
        return np.inf
    totals = [0.0] + [np.inf] * len(b)
    for costs in cdist(a, b).tolist():
        above, totals = totals, [np.inf]
        for column, cost in enumerate(costs):
            totals.append(cost + min(above[column], above[column + 1], totals[-1]))
    return totals[-1] / (len(a) + len(b))


def vote(distances, labels, count):
    """A tie goes to the nearest."""
    nearest = [index for index in np.argsort(distances)[:count] if np.isfinite(distances[index])]
    return Counter(labels[index] for index in nearest).most_common(1)[0][0] if nearest else None
