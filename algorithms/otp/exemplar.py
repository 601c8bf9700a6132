"""A prototype of a cue: one real picture and its vectors, never a blend of several."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from algorithms.vision.sight import GENERAL, HAND, FrontEnd, Image, Sight, crop, widened

_LONGEST_SIDE = 320
_VARIANTS = 2

Stored = NDArray[np.float16]


@dataclass(frozen=True, eq=False)
class Exemplar:
    picture: bytes  # a JPEG
    vectors: Mapping[str, Stored]
    variants: Mapping[str, Stored]  # vectors of turned, moved or relit copies, which show what does not matter

    @classmethod
    def of(cls, sight: Sight) -> "Exemplar":
        picture = crop(sight.image, widened(sight.box, 0.7) if HAND in sight.vectors else sight.region)
        return cls(encode_picture(picture), _stored(sight.vectors), _stored(sight.variants))

    def remade(self, front_end: FrontEnd) -> "Exemplar":
        sight = front_end.look(decode_picture(self.picture))
        return Exemplar(self.picture, _stored(sight.vectors), _stored(sight.variants))

    def with_variants(self, front_end: FrontEnd) -> "Exemplar":
        image, rng = decode_picture(self.picture), np.random.default_rng(len(self.picture))
        height, width = image.shape[:2]
        variants = []
        for _ in range(_VARIANTS):
            placing = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-18, 18), rng.uniform(0.65, 1.35))
            placing[:, 2] = placing[:, 2] + rng.uniform(-0.2, 0.2, 2) * (width, height)
            moved = cv2.warpAffine(image, placing, (width, height), borderMode=cv2.BORDER_REPLICATE)
            seen = front_end.look(np.asarray(cv2.convertScaleAbs(moved, alpha=rng.uniform(0.5, 1.5)), np.uint8))
            variants.append(seen.vectors.get(GENERAL, self.vectors[GENERAL]))
        return replace(self, variants={**self.variants, **_stored({GENERAL: variants})})


def _stored(by_space: Mapping[str, Any]) -> dict[str, Stored]:
    return {space: np.array(vectors, np.float16) for space, vectors in by_space.items()}


def encode_picture(image: Image, longest_side: int = _LONGEST_SIDE) -> bytes:
    shrink = min(1.0, longest_side / max(image.shape))
    size = max(1, round(image.shape[1] * shrink)), max(1, round(image.shape[0] * shrink))
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def decode_picture(jpeg: bytes) -> Image:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR), np.uint8)
