import json

import cv2
import numpy as np
import pytest

from hw.sensors.cards import Showing
from tests.rig.photos import files_by_cue
from tests.rig.robot import otp


def test_folders_as_people_keep_them(tmp_path):
    rng = np.random.default_rng(0)
    for folder, cards in {"teach": ["star", "arrow-left"], "test": ["star", "arrow-left", "arrow-right"]}.items():
        for card in cards:
            (place := tmp_path / folder / card).mkdir(parents=True)
            for junk in ".DS_Store", "._0.JPG", "Thumbs.db":
                (place / junk).write_text("junk")
            for index in range(5):
                cv2.imwrite(str(place / f"{index}.JPG"), Showing(card, rng).frame())
    (tmp_path / "otp.toml").write_text('otp.front_end = "shape"')
    summary = otp("try-cues", "teach", "test", cwd=tmp_path).stdout
    assert "accuracy 100.0% of 10" in summary and "untaught cues accepted: 0.0% of 5" in summary

    (tmp_path / "test" / "broken.png").write_text("junk")
    done = otp("try-cues", "teach", "test", "--json", cwd=tmp_path)
    assert done.returncode == 1 and "broken.png" in done.stderr
    verdicts = [json.loads(line) for line in done.stdout.splitlines()]
    assert [verdict["cue"] for verdict in verdicts] == ["arrow-left"] * 5 + [None] * 5 + ["star"] * 5


@pytest.mark.parametrize("front_end", ["auto", "shape"])
def test_pictures_of_any_shape_are_no_cue(tmp_path, vision_models, front_end):
    rng, shapes = np.random.default_rng(0), [(2, 4000), (4000, 2), (1, 1), (1, 30000)]
    (tmp_path / "teach" / "star").mkdir(parents=True)
    (tmp_path / "test").mkdir()
    cv2.imwrite(str(tmp_path / "teach" / "star" / "0.png"), Showing("star", rng).frame())
    for index, shape in enumerate(shapes):
        for suffix in "png", "jpg":
            cv2.imwrite(str(tmp_path / "test" / f"{index}.{suffix}"), rng.integers(256, size=(*shape, 3), dtype="u1"))
    (tmp_path / "otp.toml").write_text(f'otp.front_end = "{front_end}"')
    done = otp("try-cues", "teach", "test", "--json", cwd=tmp_path)
    assert [json.loads(line)["cue"] for line in done.stdout.splitlines()] == [None] * 8, done.stderr


def test_clips_and_photos_are_taught_and_judged_together(tmp_path, photos):
    moving = files_by_cue(photos / "moving")
    lessons = {cue: moving[cue][:2] for cue in ("clockwise", "anticlockwise")}
    poses = files_by_cue(photos / "poses")["arms-up"]
    questions = [moving["_none"][2], moving["anticlockwise"][2], moving["clockwise"][2], poses[-1]]
    for cue, files in (lessons | {"arms-up": poses[:4]}).items():
        (tmp_path / "teach" / cue).mkdir(parents=True)
        for file in files:
            (tmp_path / "teach" / cue / file.name).symlink_to(file)
    (tmp_path / "test").mkdir()
    for index, file in enumerate(questions):
        (tmp_path / "test" / f"{index}{file.suffix}").symlink_to(file)
    (tmp_path / "test" / "broken.mkv").write_text("junk")
    done = otp("try-cues", "teach", "test", "--json", cwd=tmp_path)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["cue"] for line in lines] == [None, "anticlockwise", "clockwise", "arms-up"]
    assert all(line["nearest"] == line["cue"] for line in lines[1:])
    assert done.returncode == 1 and "broken.mkv" in done.stderr
