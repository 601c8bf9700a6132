"""Size, rate and orientation of frames, from cameras and from video files."""

import time

import cv2
import numpy as np
import pytest

from daemon.config.model import Config
from daemon.core.devices import camera_of
from hw.sensors.pictures import PictureError
from hw.sensors.video import read_video


@pytest.fixture
def camera(tmp_path, cleanup):
    picture = np.zeros((200, 400, 3), np.uint8)
    picture[:40, :40] = 255
    cv2.imwrite(path := str(tmp_path / "corner.png"), picture)
    return lambda **keys: cleanup(camera_of(Config.model_validate({"camera": {"source": path, **keys}})))


@pytest.mark.parametrize(
    ("keys", "shape", "corner"),
    [
        ({}, (200, 400), (0, 0)),
        ({"rotation": 90}, (400, 200), (0, -1)),
        ({"rotation": 180}, (200, 400), (-1, -1)),
        ({"rotation": 270, "mirror": True}, (400, 200), (-1, -1)),
        ({"mirror": True, "width": 100, "height": 100}, (50, 100), (0, -1)),
    ],
)
def test_frames_are_shrunk_turned_and_mirrored(camera, keys, shape, corner):
    image = camera(**keys).frame(0, 5).image
    assert image.shape[:2] == shape and image[corner].all() and image.mean() == pytest.approx(5.1, abs=0.1)


def test_the_rate_is_capped(camera):
    source, times = camera(rate=4), [time.monotonic()]
    for _ in range(5):
        times.append(source.frame(times[-1], 5).time)
    assert len({int(4 * taken) for taken in times}) == len(times)


def test_a_video_is_read_with_its_times(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 30, (1280, 720))
    for index in range(12):
        writer.write(np.full((720, 1280, 3), 20 * index, np.uint8))
    writer.release()
    assert len(list(read_video(tmp_path / "clip.avi", rate=30))) == 12
    times, frames = zip(*read_video(tmp_path / "clip.avi", rate=10), strict=True)
    assert times == pytest.approx([0, 0.1, 0.2, 0.3]) and frames[0].shape == (360, 640, 3)
    assert [frame.mean() for frame in frames] == pytest.approx([0, 60, 120, 180], abs=3)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), (b"", "not a video"), (b"x" * 999, "not a video")]
)
def test_a_bad_video_names_its_file_and_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "clip.mp4").write_bytes(content)
    with pytest.raises(PictureError, match=rf"clip\.mp4: {cause}"):
        list(read_video(tmp_path / "clip.mp4"))
