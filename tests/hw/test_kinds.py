"""The table of bodies is the only place that knows them."""

import re

from daemon.config.model import Config
from daemon.core.devices import open_body
from hw.bodies.body import Body
from hw.bodies.kinds import KINDS, load_class
from tests.rig.robot import ROOT


def test_every_line_of_the_table_names_real_classes():
    for kind in KINDS.values():
        assert issubclass(load_class(kind.body), Body)
        assert all(isinstance(load_class(name), type) for name in (kind.driver, kind.emulator) if name)
        assert kind.simulated == load_class(kind.body).simulated


def test_the_daemon_never_tests_the_kind_of_body():
    test = re.compile(r"body\.(kind|world) (==|!=|in|not in) |isinstance\([^)]*\w(Body|World)\)")
    assert not [path for path in (ROOT / "daemon").rglob("*.py") if test.search(path.read_text())]


def test_the_gripper_world_rewards_the_puck_that_its_task_names():
    world = open_body(Config.model_validate({"body": {"kind": "sim"}}))
    for task, goal in ("fetch-blue", "blue"), ("return-red", "red"):
        world.reset(0, task)
        assert world.goal == goal
