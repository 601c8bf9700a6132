"""Pictures, boxes in them, and JPEGs."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]  # height x width x BGR
Vector = NDArray[np.float32]
Box = tuple[float, float, float, float]  # left, top, right, bottom, as fractions of the picture

WHOLE_FRAME: Box = (0.0, 0.0, 1.0, 1.0)
_JPEG_SIDE, _JPEG_QUALITY = 320, 85


def unit(vector: NDArray[np.floating]) -> Vector:
    return np.asarray(vector / (np.linalg.norm(vector) + 1e-9), np.float32).ravel()


def crop(image: NDArray[Any], box: Box) -> NDArray[Any]:
    height, width = image.shape[:2]
    left, top = int(box[0] * width), int(box[1] * height)
    return image[top : max(top + 1, round(box[3] * height)), left : max(left + 1, round(box[2] * width))]


def widened(box: Box, share: float) -> Box:
    """With a margin of this share of its longer side, within the picture."""
    margin = share * max(box[2] - box[0], box[3] - box[1])
    return max(0.0, box[0] - margin), max(0.0, box[1] - margin), min(1.0, box[2] + margin), min(1.0, box[3] + margin)


def area(box: Box) -> float:
    return max(0.0, box[2] - box[0]) * max(0.0, box[3] - box[1])


def overlap(a: Box, b: Box) -> float:
    """The share of `a` that lies in `b`."""
    return area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3]))) / max(area(a), 1e-9)


def contains(box: Box, point: NDArray[Any]) -> bool:
    return bool(box[0] <= point[0] <= box[2] and box[1] <= point[1] <= box[3])


def absolute(inner: Box, outer: Box) -> Box:
    """A box within a crop, as a box of the whole picture."""
    left, top, width, height = outer[0], outer[1], outer[2] - outer[0], outer[3] - outer[1]
    return left + inner[0] * width, top + inner[1] * height, left + inner[2] * width, top + inner[3] * height


def relative(box: Box, outer: Box) -> Box:
    """The reverse of `absolute`, within the crop."""
    shares = (np.reshape(box, (2, 2)) - outer[:2]) / (np.subtract(outer[2:], outer[:2]) + 1e-9)
    return tuple(shares.clip(0, [[0.99], [1]]).ravel().tolist())


def rim(picture: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def encode_picture(image: Image, longest_side: int = _JPEG_SIDE) -> bytes:
    shrink = min(1.0, longest_side / max(image.shape))
    size = max(1, round(image.shape[1] * shrink)), max(1, round(image.shape[0] * shrink))
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


def decode_picture(jpeg: bytes) -> Image:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR), np.uint8)


def is_small_jpeg(jpeg: bytes) -> bool:
    """It is decoded at an eighth of its size, which is quick."""
    try:
        small = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_REDUCED_GRAYSCALE_8)
    except cv2.error:
        return False
    return small is not None and max(small.shape) <= _JPEG_SIDE // 8 and jpeg[:2] + jpeg[-2:] == b"\xff\xd8\xff\xd9"


def bounds(points_or_mask: NDArray[Any], picture: NDArray[Any]) -> Box:
    """Of points in a picture, or of a mask of it."""
    left, top, width, height = cv2.boundingRect(points_or_mask)
    rows, columns = picture.shape[:2]
    return left / columns, top / rows, (left + width) / columns, (top + height) / rows
