import cv2
import numpy as np
import pytest
from PIL import Image

from hw.sensors.cards import figure
from hw.sensors.pictures import PictureError, read_picture
from hw.sensors.sources import open_camera

GREY = Image.fromarray(255 - figure("arrow-left")).resize((640, 480))


def test_pictures_as_cameras_save_them_read_as_clean_ones(tmp_path):
    turned = Image.Exif()
    turned[0x0112] = 6
    GREY.convert("RGB").rotate(90, expand=True).save(tmp_path / "turned.JPG", exif=turned)
    GREY.save(tmp_path / "grey.png")
    GREY.convert("CMYK").save(tmp_path / "print.jpg")
    GREY.resize((4000, 3000)).save(tmp_path / "large.jpeg")
    Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.merge("LA", [Image.new("L", GREY.size), GREY.point(lambda v: 255 - v)]).save(tmp_path / "alpha.png")
    for file in tmp_path.iterdir():
        assert np.abs(read_picture(file) - np.asarray(GREY, float)[..., None]).mean() < 2, file


def test_a_cut_off_picture_is_named(tmp_path):
    GREY.save(file := tmp_path / "cut.jpg")
    file.write_bytes(file.read_bytes()[:2000])
    with pytest.raises(PictureError, match=r"cut\.jpg: damaged"):
        read_picture(file)


def test_a_video_plays_round_and_round(tmp_path, cleanup):
    video = cv2.VideoWriter(str(tmp_path / "film.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 15, (64, 48))
    for shade in range(0, 250, 50):
        video.write(np.full((48, 64, 3), shade, np.uint8))
    video.release()
    camera, after, shades = cleanup(open_camera(str(tmp_path / "film.avi"))), 0, []
    for _ in range(12):
        frame = camera.frame(after, 5)
        after, shades = frame.time, [*shades, round(frame.image.mean() / 50)]
    assert len(set(shades)) > 2 and shades != sorted(shades)


def test_a_missing_camera_is_named_with_the_mend(cleanup):
    assert "/dev/video63 is missing: plug it in" in cleanup(open_camera("63")).fault()
