"""SODA's frozen policies on 200 fresh starts. Arguments: words that choose rows; all rows without any."""

import os
import sys
import time
import zlib
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from algorithms.gng import GasRules, GrowingNeuralGas
from algorithms.soda.policy import PolicyRunner
from daemon.learners.stored_soda import soda_section
from daemon.state import store
from hw.bodies.sim.flaws import FLAWS
from hw.bodies.sim.gripper import GripperWorld
from tests.benchmarks.fitted_q import score_fitted_q
from tests.benchmarks.soda_script import score_script
from tests.rig.soda import practice_of, score, train

FIRST_SEED = 600  # the defaults were tuned on lower ones
ROUGH, CLEAN = {"kind": "sim"}, {"kind": "sim", "flaws": []}
OBSTACLE, LASER, MAZE = ({"kind": "sim", "world": name} for name in ("gripper-obstacle", "laser", "t-maze"))
GRIPPER_GYM = "tests.benchmarks.gripper_gym:Gripper-v0"


def gym(name):
    return {"kind": "gym", "env": name}


def trained(seed, steps, body, profile="default", alternate_with=None):
    """Kept in the folder $RUNS, if that is set, for the benchmarks that begin with the same run."""
    soda = {"seed": seed, "task_steps": steps, "alternate_with": alternate_with}
    table, folder = {"profile": profile, "body": body, "soda": soda}, os.environ.get("RUNS")
    file = folder and Path(folder, f"{zlib.crc32(repr(table).encode())}.sqlite")
    if file and file.exists():
        return practice_of(table, store.read(file)[soda_section(profile)])
    practice = train(practice_of(table), steps, while_it_gains=True)
    if file:
        store.create(file, {soda_section(profile): practice.snapshot()})
    return practice


def soda(seed, steps, body, peer=False, **settings):
    practice = trained(seed, steps, body, **settings)
    return *score(practice), practice.learner.steps, *(score_fitted_q(practice) if peer else (np.nan, np.nan))


def flat_sarsa(seed, steps, body):
    """Sarsa(0.9) on primitives, over a GNG of raw readings."""
    world, rng = GripperWorld(), np.random.default_rng(seed)
    gas, values = GrowingNeuralGas(10, GasRules(insert_every=50, max_prototypes=100)), np.zeros((200, 6))

    def episode(start, learning):
        world.reset(start)
        traces, last = np.zeros_like(values), None
        for step in range(1, 301):
            state = gas.learn(world.sense()) if gas.steps < 5000 else gas.ranked(world.sense())[0]
            action = rng.choice(
                np.flatnonzero((values[state] == values[state].max()) | (rng.random() < 0.1 * learning))
            )
            if last and learning:
                values[:] += 0.1 * (0.99 * values[state, action] - values[last]) * traces
            traces *= 0.99 * 0.9
            traces[last := (state, action)] = 1
            world.start(action)
            if world.poll().success:
                values[:] += 0.1 * (1 - values[last]) * traces * learning
                return 1, step
        return 0, step

    while steps > 0:
        steps -= episode(int(rng.integers(2**31)), True)[1]
    success, length = np.mean([episode(start, False) for start in range(200)], axis=0)
    return success, length, success, length, np.nan, np.nan, np.nan


ROWS = {
    "rough gripper": (soda, 10, 40_000, ROUGH, {}),
    "through gym": (soda, 10, 60_000, gym(GRIPPER_GYM), {}),
    "laser": (soda, 10, 30_000, LASER, {}),
    "obstacle": (soda, 3, 60_000, OBSTACLE, {}),
    "clean gripper": (soda, 3, 30_000, CLEAN, {}),
    "no resets": (soda, 3, 60_000, CLEAN, {"alternate_with": "return-red"}),
    "t-maze": (soda, 5, 60_000, MAZE, {}),
    "MountainCar-v0": (soda, 10, 50_000, gym("MountainCar-v0"), {}),
    "Acrobot-v1": (soda, 3, 50_000, gym("Acrobot-v1"), {}),
    "peer: fitted Q, rough": (soda, 10, 40_000, ROUGH, {"peer": True}),
    "peer: fitted Q, furnished room": (soda, 10, 30_000, LASER, {"peer": True}),
    "baseline: the paper": (soda, 3, 30_000, CLEAN, {"profile": "paper"}),
    "baseline: flat SARSA": (flat_sarsa, 3, 30_000, CLEAN, {}),
}


def run(row, seed):
    learner, _, steps, body, options = ROWS[row]
    start = time.process_time()
    results = *learner(seed, steps, body, **options), time.process_time() - start
    print(row, seed, np.round(results, 3).tolist(), file=sys.stderr, flush=True)
    return results


def decision_milliseconds():
    """The median and the 99th percentile."""
    runner = PolicyRunner(trained(1, 3000, ROUGH).learner._current.model)
    world, seconds = GripperWorld(flaws=FLAWS), []
    for _ in range(3000):
        start = time.perf_counter()
        action = runner.act(world.sense())
        seconds.append(time.perf_counter() - start)
        world.start(action)
    return 1000 * np.quantile(seconds, [0.5, 0.99])


if __name__ == "__main__":
    print("a decision: {:.3f} ms, and {:.3f} at the 99th percentile".format(*decision_milliseconds()))
    print("the script: {:.0%} in {:.1f} steps".format(*score_script(GripperWorld())))
    print("| run | steps | success by seed, % | steps an episode | steps taken | fitted Q, % | its steps | CPU s |")
    with get_context("spawn").Pool(int(os.environ.get("JOBS", os.cpu_count()))) as pool:
        for row, (_, seeds, steps, _, _) in ROWS.items():
            seeds = min(seeds, int(os.environ.get("SEEDS", seeds)))
            if any(word in row for word in sys.argv[1:] or [""]):
                results = np.array(pool.starmap(run, [(row, FIRST_SEED + seed) for seed in range(seeds)], 1))
                by_return = np.isnan(results[:, 0]).any()  # the world does not say what success is
                by_seed = results[:, 2] if by_return else 100 * results[:, 0]
                successes, peers = (", ".join(f"{x:.0f}" for x in part) for part in (by_seed, 100 * results[:, 5]))
                _, length, _, _, taken, _, peer_length, seconds = (
                    np.ma.masked_invalid(results).mean(axis=0).filled(np.nan)
                )
                own = f"{'return ' * int(by_return)}{successes} | {length:.0f} | {taken:,.0f}"
                peer = " | " if np.isnan(peer_length) else f"{peers} | {peer_length:.0f}"
                print(f"| {row} | {steps:,} | {own} | {peer} | {seconds:.0f} |", flush=True)
