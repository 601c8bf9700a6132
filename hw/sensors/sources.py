"""From the config's `camera.source` to a camera."""

import mimetypes
import re
from pathlib import Path

from hw.sensors.camera import Camera
from hw.sensors.feeds import PiCameraFeed, V4l2Feed, VideoFeed
from hw.sensors.streaming import StreamingCamera

_PI_CAMERA = re.compile(r"picamera2?(?::([0-9]+))?", re.IGNORECASE)


def names_a_file(source: str) -> bool:
    """False for a device's index and for `picamera`, which no folder should be put in front of."""
    return not (source.isdecimal() or _PI_CAMERA.fullmatch(source))


def open_camera(source: str) -> Camera:
    """Never raises for an absent device or file: the camera's `fault` says so, and it keeps trying."""
    if match := _PI_CAMERA.fullmatch(source):
        return StreamingCamera(PiCameraFeed(int(match[1] or 0)))
    path = Path(f"/dev/video{int(source)}" if source.isdecimal() else source)
    if path.is_relative_to("/dev") and not path.is_relative_to("/dev/shm"):
        return StreamingCamera(V4l2Feed(path))
    if path.suffix.lower() == ".webp" or (mimetypes.guess_type(path)[0] or "").startswith("image/"):
        from hw.sensors.picture_camera import PictureCamera  # Pillow is slow to import, and a robot needs none

        return PictureCamera(path)
    return StreamingCamera(VideoFeed(path))
