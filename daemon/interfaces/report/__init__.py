"""`otp report`: the papers' figures, for this robot."""

import warnings
from pathlib import Path
from typing import Any

import matplotlib

from daemon.common.errors import Refusal, refusing
from daemon.config.model import Config
from daemon.interfaces.report.cues import draw_cues
from daemon.interfaces.report.soda import draw_soda
from daemon.state.store import Sections

_STYLE: Any = {
    "text.parse_math": False,
    "figure.constrained_layout.use": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def write_report(config: Config, learning: Sections, folder: Path) -> list[Path]:
    with refusing(f"cannot write to {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # of letters that the font lacks
            written = [*draw_cues(config, learning, folder), *draw_soda(config, learning, folder)]
    if not written:
        raise Refusal("the robot has learned nothing yet")
    return written
