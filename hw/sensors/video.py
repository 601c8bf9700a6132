"""Video files, read frame by frame."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from hw.sensors.adjusted import shrunk
from hw.sensors.feeds import file_frame_seconds
from hw.sensors.pictures import LONGEST_SIDE, PictureError


def read_video(
    path: Path, rate: float | None = None, longest_side: int = LONGEST_SIDE
) -> Iterator[tuple[float, NDArray[np.uint8]]]:
    """Each frame's time in seconds, and the frame upright as BGR, at most `rate` a second. Raises PictureError."""
    try:
        path.open("rb").close()
    except OSError as error:
        raise PictureError(f"{path}: {error.strerror}") from None
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    try:
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # phones store their video sideways
        seconds, due, frames = -math.inf, 0.0, 0
        while capture.grab():
            stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            seconds = stamp if stamp > seconds else seconds + file_frame_seconds(capture)  # some files have no times
            if seconds >= due and (image := capture.retrieve()[1]) is not None:
                # A file's times are rounded to a millisecond, so a frame may seem that much early.
                due, frames = (math.floor((seconds + 0.002) * rate) + 1) / rate - 0.001 if rate else 0.0, frames + 1
                yield seconds, shrunk(cast(NDArray[np.uint8], image), longest_side, longest_side)
        if not frames:
            raise PictureError(f"{path}: not a video, or a damaged one: convert it to MP4")
    finally:
        capture.release()
