"""The steps that SODA needs for 90%, with one part at a time switched off. Arguments: words that choose rows."""

import os
import sys
from contextlib import nullcontext
from multiprocessing import get_context
from unittest.mock import patch

import numpy as np

from algorithms.soda.encoder import Encoder, Memory
from algorithms.soda.explorer import Explorer
from tests.benchmarks.soda import MAZE, ROUGH
from tests.rig.soda import practice_of, steps_needed

FIRST_SEED, SEEDS = 100, int(os.environ.get("SEEDS", "10"))
STEPS_BETWEEN_CHECKS, MOST_STEPS, STARTS = 2500, 40_000, 40


def constant(name, value):
    return lambda: patch(f"algorithms.soda.{name}", value)


def no_sweeps():
    begin = Explorer._begin
    return patch.object(
        Explorer, "_begin", lambda own, kind, to, steps: begin(own, kind, to, steps * (kind != "sweep"))
    )


def no_switch_memory():
    features, remember = Encoder.features, Encoder.remember

    def of_rows(encoder, rows):
        made = features(encoder, rows)
        made[:, -len(encoder.used) :] = 0
        return made

    def of_a_step(*step):
        made = remember(*step)
        return Memory(made.means, made.peaks, 0 * made.at_switch, made.readings)

    return patch.multiple(Encoder, features=of_rows, remember=of_a_step)


ROWS = {
    "nothing": (ROUGH, nullcontext),
    "rare events": (ROUGH, constant("explorer._SWITCH_CHANCE", 0)),
    "memory at a switch": (ROUGH, no_switch_memory),
    "running means": (ROUGH, constant("encoder._RATES", np.ones((3, 1), np.float32))),
    "advantage learning": (ROUGH, constant("fitting._GAP", 0)),
    "self-imitation": (ROUGH, constant("fitting._IMITATION", 0)),
    "input noise": (ROUGH, constant("fitting._JITTER", 0)),
    "relative errors": (ROUGH, constant("fitting._RELATIVE", 0)),
    "loop breaking": (ROUGH, constant("policy._REPEAT_PENALTY", 0)),
    "wasted steps": (
        ROUGH,
        lambda: patch("algorithms.soda.fitting.wasted", lambda rows, *_: np.zeros(len(rows), bool)),
    ),
    "sweeps": (ROUGH, no_sweeps),
    "climbs": (ROUGH, constant("explorer._TRAJECTORIES", (1, 1, 1))),
    "nothing, in the t-maze": (MAZE, nullcontext),
    "trajectories, in the t-maze": (MAZE, constant("explorer._TRAJECTORIES", (0, 0, 0))),
}


def run(row, seed):
    body, switched_off = ROWS[row]
    with switched_off():
        practice = practice_of({"body": body, "soda": {"seed": seed}})
        return steps_needed(practice, STEPS_BETWEEN_CHECKS, MOST_STEPS, STARTS)


if __name__ == "__main__":
    print("| without | thousands of steps until 90%, by seed | median | CPU s |")
    with get_context("spawn").Pool(int(os.environ.get("JOBS", os.cpu_count()))) as pool:
        for row in sys.argv[1:] or ROWS:
            steps, seconds = np.array(pool.starmap(run, [(row, FIRST_SEED + seed) for seed in range(SEEDS)], 1)).T
            each = ", ".join(f"{count / 1000:g}" for count in steps).replace("inf", "never")
            print(f"| {row} | {each} | {np.median(steps) / 1000:g} | {seconds.sum():.0f} |", flush=True)
