"""Makes algorithms/features/hand_head.npy: `python -m tests.benchmarks.hand_head`.

Linear discriminant analysis, with each pair of shapes weighted by how alike they are:
plain LDA spends its directions on shapes that are never confused. The photos are digits by Zeynep Dikle
and Arda Mavi (Apache-2.0), less those that the benchmark shows, and letters by David Lee (public domain).
"""

from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np

from algorithms.features.hands import HandFinder
from daemon.common import models
from hw.sensors.pictures import read_picture
from tests.benchmarks.people import MOST_PHOTOS, front_end
from tests.rig.photos import CUES, files_by_cue
from tests.rig.robot import ROOT

SETS = {"digits": slice(MOST_PHOTOS, 2 * MOST_PHOTOS), "letters": slice(None)}
COPIES, DIRECTIONS, SHRINKAGE = 2, 30, 1e-4
SPREAD = 0.042  # the mean squared distance of a photo from its shape's mean, along the head


def vectors(path, finder, rng):
    """Of the photo's hand, and of copies that are further away and in another light."""
    image = read_picture(path)
    person = front_end().look(image).person
    for hand in person.hands[:1] if person else ():
        yield hand.vector()
        for _ in range(COPIES):
            window = hand.window()
            scale = min(1, rng.uniform(45, 160) / window.side)
            small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) / 255
            lit = (255 * small ** rng.uniform(0.6, 1.6) * rng.uniform(0.85, 1.1, 3)).clip(0, 255).astype(np.uint8)
            if copy := finder.track(lit, replace(hand, joints=scale * hand.joints)):
                yield copy.vector()


def discriminant(sets):
    """A set is a table of vectors for each shape. Only shapes of one set are compared: two sets may share a shape."""
    deviations = np.concatenate([rows - rows.mean(axis=0) for shapes in sets for rows in shapes])
    variances, axes = np.linalg.eigh(deviations.T @ deviations / len(deviations))
    whitening = axes / np.sqrt(variances + SHRINKAGE)
    gaps = (
        np.array([a.mean(axis=0) - b.mean(axis=0) for shapes in sets for a, b in combinations(shapes, 2)]) @ whitening
    )
    squares = np.square(gaps).sum(axis=1, keepdims=True)
    _, strengths, directions = np.linalg.svd(gaps * (squares + np.quantile(squares, 0.02)) ** -1.5, full_matrices=False)
    head = whitening @ (directions.T * np.sqrt(strengths))[:, :DIRECTIONS]
    return head * np.sqrt(SPREAD / np.square(deviations @ head).sum(axis=1).mean())


def main():
    rng = np.random.default_rng(0)
    finder = HandFinder(*(models.read(models.default_folder(), name) for name in (models.PALM, models.HAND)))
    sets = [
        [
            np.array([vector for path in paths[which] for vector in vectors(path, finder, rng)], np.float64)
            for paths in files_by_cue(CUES / name).values()
        ]
        for name, which in SETS.items()
    ]
    np.save(ROOT / "algorithms/features/hand_head.npy", discriminant(sets).astype(np.float16))


if __name__ == "__main__":
    main()
