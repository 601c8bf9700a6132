"""A policy from the plain simulator, run through the Pioneer driver, a pty and rendered camera frames."""

import time
from contextlib import closing

from hw.bodies.pioneer.emulator import PioneerEmulator
from hw.bodies.sim.chassis import Chassis
from hw.bodies.sim.emulated_robot import EmulatedRobot
from tests.benchmarks.bench import Bench

EPISODES, HASTE = 20, 12

if __name__ == "__main__":
    with Bench() as bench:
        rex, start = bench.robot(body={"kind": "sim"}), time.monotonic()
        print(
            rex.json("learn", "--steps", "30000", "--seed", "100")["steps"],
            f"steps in {time.monotonic() - start:.0f} s",
        )
        rex.configure(body={"kind": "pioneer", "port": "port"}, camera={"source": "camera.bmp"})
        stage = bench.enter_context(closing(EmulatedRobot(PioneerEmulator(chassis := Chassis(100)), rex.folder, HASTE)))
        rex.start()
        delivered, steps = [], []
        for _ in range(EPISODES):
            chassis.put_back()
            rex.pause(0.3)
            rex.ask("mode", mode="execute")
            ended = rex.until(lambda status: status["mode"] == "execute") and rex.until(
                lambda status: status["mode"] == "idle" or status["waiting"], 300
            )
            delivered.append(chassis.arena.delivered("red"))
            steps.append(ended["waiting"] or rex.event("episode")["steps"])
            rex.ask("mode", mode="idle")
        print(f"delivered in {sum(delivered)} of {EPISODES} episodes; steps: {steps}")
