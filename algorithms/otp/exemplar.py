"""A prototype of a cue: one real picture and its vectors, never a blend of several."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

import cv2
import numpy as np
from numpy.typing import NDArray

from algorithms.snapshot import Stored, array, key, require
from algorithms.vision.sight import GENERAL, HAND, VECTOR_SIZES, FrontEnd, Image, Sight, crop, widened

_LONGEST_SIDE = 320
_VARIANTS = 2
_LARGEST_VALUE = 1000  # vectors are of about unit length

Halves = NDArray[np.float16]


@dataclass(frozen=True, eq=False)
class Exemplar(Stored):
    picture: bytes = key("picture")  # a JPEG
    vectors: dict[str, Annotated[Halves, array("f", 1)]] = key("vectors")
    # Vectors of turned, moved or relit copies, which show what does not matter. It is flat where there are none.
    variants: dict[str, Any] = key("variants")

    def validate(self) -> None:
        require(_decodes(self.picture), f"its picture should be a whole JPEG of at most {_LONGEST_SIDE} pixels a side")
        for space, rows in self.variants.items():
            require(space in self.vectors, f"it has variants in {space!r}, but no vector")
            require(
                isinstance(rows, np.ndarray) and (rows.ndim == 2 or rows.shape == (0,)), "its variants are no table"
            )
        for space, vector in self.vectors.items():
            require(space in VECTOR_SIZES, f"there is no feature space {space!r}")
            for row in vector, *self.variants.get(space, ()):
                fits = row.dtype.kind == "f" and len(row) == VECTOR_SIZES[space]
                require(fits, f"a {space} vector should have {VECTOR_SIZES[space]} numbers, not {len(row)}")
                largest = np.abs(row, dtype=np.float32).max()
                require(largest < _LARGEST_VALUE and (largest or space != GENERAL), f"a {space} vector is out of range")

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


def _stored(by_space: Mapping[str, Any]) -> dict[str, Halves]:
    return {space: np.array(vectors, np.float16) for space, vectors in by_space.items()}


def encode_picture(image: Image, longest_side: int = _LONGEST_SIDE) -> bytes:
    shrink = min(1.0, longest_side / max(image.shape))
    size = max(1, round(image.shape[1] * shrink)), max(1, round(image.shape[0] * shrink))
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def decode_picture(jpeg: bytes) -> Image:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR), np.uint8)


def _decodes(jpeg: bytes) -> bool:
    """At an eighth of its size, which is quick."""
    if not (jpeg.startswith(b"\xff\xd8") and jpeg.endswith(b"\xff\xd9")):
        return False
    try:
        small = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_REDUCED_GRAYSCALE_8)
    except cv2.error:
        return False
    return small is not None and max(small.shape) <= _LONGEST_SIDE // 8
