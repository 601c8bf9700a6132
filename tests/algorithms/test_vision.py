import cv2
import numpy as np

from algorithms.otp.exemplar import Exemplar
from algorithms.vision.figure import sketch
from algorithms.vision.sight import Attention
from tests.benchmarks.recognition import default_front_end


def test_any_frame_gives_finite_vectors(vision_models):
    rng, eyes = np.random.default_rng(0), default_front_end()
    for _ in range(150):
        height, width = rng.choice([1, 2, 3, 9, 120, 640], 2)
        backdrop = np.full((height, width, 3), rng.choice([0, 128, 255], 3), np.uint8)
        corners = (rng.random((2, 2)) * (width, height)).astype(int).tolist()
        image = cv2.rectangle(backdrop.copy(), *corners, rng.choice([0, 255], 3).tolist(), int(rng.choice([-1, 1])))
        for sight in eyes.look(image), eyes.follow(image, Attention(backdrops=(sketch(backdrop),))):
            assert all(np.isfinite(vector).all() for vector in Exemplar.of(sight).vectors.values())
