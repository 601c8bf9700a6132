"""A process that drives a Create is killed or frozen, with its whole process group."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from hw.bodies.create.emulator import CreateEmulator
from hw.bodies.create.packets import Mode
from hw.bodies.sim.chassis import Chassis
from hw.bodies.sim.emulated_robot import EmulatedRobot
from tests.rig.broker import eventually
from tests.rig.robot import environment
from tests.rig.serial_server import serial_server

SPIN = """
import sys, time
from types import SimpleNamespace
from hw.bodies.wheeled.link import SerialBase
from hw.bodies.body import Move
from hw.bodies.create.driver import Create

limits = SimpleNamespace(max_speed=0.2, max_turn_rate=45, min_volts=None)
base, run = SerialBase(Create(), sys.argv[1], limits, lambda: None, lambda *_: None), None
while True:
    base.heartbeat()
    if not run or run.ended:
        run = base.move([Move("turn", 3600)])
    time.sleep(0.02)
"""


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP, signal.SIGHUP], ids=lambda ending: ending.name)
@pytest.mark.parametrize("scheme", ["pty", "socket", "rfc2217"])
def test_the_wheels_stop(tmp_path, cleanup, scheme, ending):
    create = CreateEmulator(Chassis())
    address = (
        str(cleanup(EmulatedRobot(create, tmp_path)).port)
        if scheme == "pty"
        else serial_server(cleanup, create, scheme)
    )
    with subprocess.Popen([sys.executable, "-c", SPIN, address], env=environment(), start_new_session=True) as driver:
        try:
            eventually(lambda: create.chassis.turn_rate)
            (watchdog,) = psutil.Process(driver.pid).children()
            watchdog.terminate()  # as systemd does
            os.killpg(driver.pid, ending)
            eventually(lambda: not create.chassis.turn_rate, 3)
        finally:
            driver.kill()
    eventually(lambda: create.mode == Mode.PASSIVE)
    eventually(lambda: not watchdog.is_running() or watchdog.status() == psutil.STATUS_ZOMBIE)
