"""The safety rules, on the link and the emulators with no daemon."""

import math
import time

import pytest

from daemon.config.devices import Safety
from hw.base.link import Base
from hw.base.moves import Move, holding
from hw.create.driver import Create
from hw.create.emulator import CreateEmulator
from hw.pioneer.driver import Pioneer
from hw.pioneer.emulator import PioneerEmulator
from hw.pioneer.packets import Command, encode_command
from hw.sim.chassis import Chassis
from hw.sim.gripper_arena import DEPTH
from hw.sim.stage import Stage
from tests.rig.broker import eventually

KINDS = {"pioneer": (Pioneer, PioneerEmulator), "create": (Create, CreateEmulator)}


@pytest.fixture
def connect(tmp_path, cleanup):
    def make(kind, haste=4, prepare=lambda emulator: None, **limits):
        driver, emulator = KINDS[kind][0](), KINDS[kind][1](Chassis())
        emulator.chassis.arena.heading = 0
        prepare(emulator)
        stage = cleanup(Stage(emulator, tmp_path, haste))
        base = cleanup(Base(driver, str(stage.port), Safety(**limits), lambda: None, lambda *_: None))
        eventually(lambda: base.heartbeat() or base.fault() is None)
        return base, emulator

    return make


def do(base, *moves):
    run = base.start(moves)
    eventually(lambda: base.heartbeat() or run.ended, 30)
    return run


@pytest.mark.parametrize("kind", KINDS)
def test_moves_are_closed_loop(connect, kind):
    base, emulator = connect(kind, haste=2)
    assert not do(base, Move("drive", 0.1), Move("turn", -15)).blocked
    assert emulator.chassis.travelled == pytest.approx(0.1, abs=0.015)
    assert math.degrees(emulator.chassis.heading) == pytest.approx(-15, abs=2.5)


def test_sonar_keeps_it_off_the_wall(connect):
    base, emulator = connect("pioneer", prepare=lambda emulator: setattr(emulator.chassis.arena, "x", 2.0))
    assert "sonar" in do(base, Move("drive", 2)).blocked
    assert emulator.chassis.arena.x < DEPTH - 0.35
    assert not do(base, Move("drive", -0.1)).blocked


def test_a_bump_halts_a_create(connect):
    base, _ = connect("create", prepare=lambda emulator: setattr(emulator.chassis.arena, "x", 2.7))
    assert "bumped" in do(base, Move("drive", 1)).blocked
    assert not do(base, Move("drive", -0.1)).blocked


@pytest.mark.parametrize("kind", KINDS)
def test_travel_is_bounded(connect, kind):
    base, emulator = connect(kind, max_travel=0.4)
    assert "max_travel" in do(base, Move("drive", 1)).blocked
    do(base, Move("drive", 0.1))
    assert 0.2 < emulator.chassis.travelled <= 0.41


@pytest.mark.parametrize("kind", KINDS)
def test_without_a_heartbeat_it_halts(connect, kind):
    base, emulator = connect(kind, haste=1)
    run = base.start([Move("turn", 720)])
    eventually(lambda: run.ended)
    assert "stalled" in run.fault
    eventually(lambda: not emulator.chassis.turn_rate)


def test_holding_is_sensed(connect):
    base, emulator = connect("pioneer")
    arena = emulator.chassis.arena
    do(base, Move("close"))
    assert not holding(base.telemetry.grip)
    do(base, Move("ready"))
    arena.pucks["red"] = arena.x + 0.3, arena.y
    do(base, Move("pick_up"))
    assert holding(base.telemetry.grip) and arena.held == "red"
    do(base, Move("put_down"))
    assert not holding(base.telemetry.grip) and arena.held is None


def test_a_pioneer_that_a_crashed_client_left_open_does_not_lurch(connect):
    def crash(emulator):
        opening = [(0,), (1,), (2,), (Command.OPEN,), (Command.ENABLE, 1), (Command.VEL, 100)]
        emulator.feed(b"".join(encode_command(*command) for command in opening))
        for _ in range(30):
            emulator.cycle()
        crash.travelled = emulator.chassis.travelled

    _, emulator = connect("pioneer", prepare=crash)
    time.sleep(0.2)
    assert emulator.chassis.travelled == crash.travelled > 0


def test_a_create_goes_back_to_safe_mode_once_it_is_put_down(connect):
    base, emulator = connect("create")
    emulator.lifted = True
    eventually(base.fault)
    assert "wheel" in do(base, Move("drive", 0.1)).fault
    emulator.lifted = False
    eventually(lambda: base.fault() is None)
    assert do(base, Move("drive", 0.1)).fault is None and emulator.chassis.travelled > 0.08
