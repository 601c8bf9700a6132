import json

import cv2
import numpy as np

from hw.sim.cards import Showing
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
