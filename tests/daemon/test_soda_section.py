"""SODA's stored section: what 0.1.1 wrote opens whole, and a damaged one is refused or runs."""

import lzma
import shutil
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest

from algorithms.soda.replay import row_type
from daemon.common.errors import Refusal
from daemon.learners.stored_soda import check_soda_section, soda_section
from daemon.state import store
from hw.bodies.puck_robot import GRIPPER_TASKS
from hw.bodies.sim.gripper import GripperWorld
from tests.rig.soda import practice_of, score, through_the_codec, train
from tests.rig.stored import unpack

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared/state/0.1.1-state.sqlite.xz"
ODD_VALUES = [None, -1, 0, 1, 7, 400, 2**40, 2**70, 0.5, -1e300, np.nan, np.inf, "", "task", "a b", [], {}, [[]], b"x"]


def table_of(profile, world="gripper"):
    soda = {"babble_steps": 320, "options_steps": 30, "task": "near"}
    condition = "green_area > 3500" if world == "gripper" else "range_0 < 0.4"
    tasks = [{"name": "near", "condition": condition}]
    return {"profile": profile, "body": {"kind": "sim", "world": world}, "soda": soda, "tasks": tasks}


@pytest.fixture(scope="module")
def section():
    stored = through_the_codec(train(practice_of(table_of("default")), 700).snapshot())
    assert stored["learner"]["courses"]["near"]["network_model"]["rewarded"]
    return stored


def places(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value[:6]):
            yield (*path, key)
            yield from places(item, (*path, key))


def changed(stored, path, change):
    parent = stored = deepcopy(stored)
    for key in path[:-1]:
        parent = parent[key]
    if change is None:
        del parent[path[-1]]
    else:
        parent[path[-1]] = change(parent[path[-1]])
    return stored


def damaged(value, rng):
    if isinstance(value, bytes) and value and rng.random() < 0.8:
        at = int(rng.integers(len(value)))
        return [value[:at], value[:at] + b"\xff\x7f" + value[at + 2 :], b""][rng.integers(3)]
    if isinstance(value, np.ndarray) and value.size and rng.random() < 0.9:
        spoiled, odd = value.copy(), [np.nan, 1e30, -3, 0] if value.dtype.kind == "f" else [-2, 0, 1, 30_000]
        spoiled.flat[rng.integers(value.size)] = rng.choice(odd)
        shapes = value[:-1], value[:0], value[..., :-1], value[None], value[::-1], value > 0, np.zeros_like(value)
        return spoiled if rng.random() < 0.5 else shapes[rng.integers(len(shapes))]
    return ODD_VALUES[rng.integers(len(ODD_VALUES))]


def fuzz(profile, world, rounds, seed):
    table, rng, refused = table_of(profile, world), np.random.default_rng(seed), 0
    whole = through_the_codec(train(practice_of(table), 700).snapshot())
    paths = list(places(whole))
    for _ in range(rounds):
        path = paths[rng.integers(len(paths))]
        stored = changed(whole, path, None if rng.random() < 0.1 else lambda value: damaged(value, rng))
        try:
            check_soda_section(profile, stored)
        except ValueError:
            refused += 1
            continue
        print(path)
        with suppress(Refusal):  # it has become another body's
            practice = practice_of(table, stored)
            train(practice, practice.learner.steps + 10)
            assert practice.status() and practice.learner.graph() and score(practice, episodes=1)
    return refused


@pytest.mark.parametrize(("profile", "world"), [("default", "gripper"), ("paper", "gripper"), ("paper", "t-maze")])
def test_a_damaged_section_is_refused_or_runs(profile, world):
    assert 50 < fuzz(profile, world, 120, seed=0) < 115


def with_a_nan(rows):
    rows = np.frombuffer(rows, row_type(10)).copy()
    rows["readings"][5, 2] = np.nan
    return rows.tobytes()


@pytest.mark.parametrize(
    ("path", "change", "cause"),
    [
        ("standing phase", lambda _: "dance", "should be one of babble"),
        ("learner episode phase", lambda _: "dance", "should be one of babble"),
        ("learner task condition", lambda _: "purple > 1", "no channel 'purple'"),
        ("learner replay rows", with_a_nan, "NaN"),
        ("learner atlas gas weights", lambda weights: weights[:-1], "differ in size"),
        ("learner atlas gas born", lambda _: 1, "counter"),
        ("learner courses near network_model network layers", lambda layers: layers[1:], "network does not fit"),
        ("learner courses near network_model climbs channels", lambda channels: channels + 20, "unknown channel"),
        ("body primitives", lambda names: names[:2], "primitive"),
        ("world generator", lambda _: {"bit_generator": "PCG64"}, "random generator"),
        ("world arena x", lambda _: 1e6, "arena.x"),
        ("world readings", lambda readings: readings[1:], "does not fit the body"),
    ],
)
def test_damage_is_named(section, path, change, cause):
    with pytest.raises(ValueError, match=cause):
        check_soda_section("default", changed(section, path.split(), change))


@pytest.mark.parametrize(
    "path", ["body", "standing", "learner", "learner task", "learner atlas gas rules", "world arena"]
)
def test_a_key_from_a_later_version_is_ignored(section, path):
    stored = changed(section, path.split(), lambda keys: keys | {"later": 1})
    np.testing.assert_equal(through_the_codec(practice_of(table_of("default"), stored).snapshot()), section)


# What the trees' learner worked with: all of it followed from the replay, or belonged to the episode under way.
WORKING_KEYS = {"model", "recipe", "fresh", "exams", "finds", "explorer", "uses", "recent_values"}
WORKING_KEYS |= {"usual_error", "switches", "logarithmic", "low", "span", "episode", "conditions"}


def holds_all_of(new, old):
    if isinstance(old, dict):
        for key in old.keys() - WORKING_KEYS - ({"values", "returns"} if "recipe" in old else set()):
            holds_all_of(new[key], old[key])
    else:
        np.testing.assert_equal(new, old)


@pytest.mark.parametrize(("source", "success"), [(ROOT / "tests/fixtures/state-1.sqlite", 0.7), (SHARED, 1.0)])
def test_what_format_1_stored_opens_whole(source, success, tmp_path):
    if not source.exists():
        pytest.skip("this state holds photos from an outside data set, and is not in ../shared")
    with (lzma.open if source.suffix == ".xz" else open)(source, "rb") as old, open(tmp_path / "state", "wb") as copy:
        shutil.copyfileobj(old, copy)
    stored = store.read(tmp_path / "state")["soda/default"]
    check_soda_section("default", stored)
    practice = practice_of({"body": {"kind": "sim"}}, stored)
    holds_all_of(through_the_codec(practice.snapshot()), stored)
    assert all(practice.mastered(task) for task in stored["standing"]["mastered"])
    assert practice.status()["success_rate"] == stored["learner"]["progress"]["fetch-red"]["curve"][-50:, 1].mean()
    assert score(practice, episodes=10)[0] == success


@pytest.fixture(scope="module")
def of_format_2(tmp_path_factory):
    (copy := tmp_path_factory.mktemp("old") / "state").write_bytes(
        lzma.decompress((ROOT / "tests/fixtures/state-2.sqlite.xz").read_bytes())
    )
    return store.read(copy)["soda/default"]


def test_stored_trees_do_the_task_until_the_network_is_as_good(of_format_2):
    practice = practice_of({"body": {"kind": "sim"}}, of_format_2)
    state, steps = practice.learner.tasks["fetch-red"], practice.learner.steps
    trees = state.kept
    assert train(practice, steps + 5).learner.tasks["fetch-red"].model and state.kept is trees
    assert score(practice, episodes=10)[0] == 1 and not practice.world.flaws.names
    for _ in range(20):
        state.note_episode(False, 0.0)
    assert state.kept is trees
    for _ in range(10):
        state.note_episode(True, 0.9)
    assert state.kept is state.model and score(practice, episodes=20)[0] >= 0.9


@pytest.mark.parametrize(
    ("part", "change", "cause"),
    [("children", np.zeros_like, "cycle"), ("feature", lambda old: old + 20, "unknown channel")],
)
def test_damaged_trees_are_named(of_format_2, part, change, cause):
    with pytest.raises(ValueError, match=cause):
        check_soda_section(
            "default", changed(of_format_2, ["learner", "courses", "fetch-red", "best", "forest", part], change)
        )


def test_a_new_world_validates_its_own_snapshot(section, monkeypatch):
    def check_snapshot(snapshot):
        if snapshot != {"floor": 1}:
            raise ValueError("there is no such floor")

    monkeypatch.setattr(GripperWorld, "check_snapshot", check_snapshot)
    check_soda_section("default", section | {"world": {"floor": 1}})
    with pytest.raises(ValueError, match="no such floor"):
        check_soda_section("default", section)


def test_a_network_from_format_3_keeps_its_task_under_todays_condition_and_trains_on(tmp_path):
    stored = store.read(unpack("state-3.sqlite.xz", tmp_path / "state.sqlite"))[soda_section("default")]
    assert stored["standing"]["conditions"]["fetch-red"] != GRIPPER_TASKS["fetch-red"]
    practice = practice_of({"body": {"kind": "sim"}}, stored)
    assert score(practice, episodes=10)[0] >= 0.9 and practice.learner.progress["fetch-red"].steps == 7000
    assert score(train(practice, 8000), episodes=10)[0] >= 0.8
