from contextlib import closing

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from daemon.common.errors import Refusal
from daemon.state import store

LEAVES = (st.integers() | st.text() | st.none() | st.integers(0, 40_000).map(bytes) | st.lists(st.integers())) | arrays(
    st.sampled_from(["<f2", "?", "<i8"]), array_shapes(min_side=0)
)
NAMES = st.text("ab/$.", max_size=2)
SNAPSHOTS = st.recursive(
    LEAVES, lambda inner: st.dictionaries(NAMES, inner) | st.lists(st.dictionaries(NAMES, inner)), max_leaves=6
)


@settings(max_examples=40)
@given(
    st.lists(
        st.dictionaries(st.sampled_from("xy"), st.none() | st.dictionaries(NAMES, SNAPSHOTS, max_size=3)), max_size=4
    )
)
def test_what_was_written_last_is_read(tmp_path_factory, saves):
    store.create(path := tmp_path_factory.mktemp("store") / "state", expected := {})
    for first in range(0, len(saves), 2):
        with closing(store.Store(path)) as opened:
            for changes in saves[first : first + 2]:
                opened.write(changes)
                expected = {name: snapshot for name, snapshot in (expected | changes).items() if snapshot is not None}
    np.testing.assert_equal(store.read(path), expected)


def test_only_what_changed_is_written(tmp_path):
    store.create(tmp_path / "state", {"soda": {"rows": (rows := np.arange(1_000_000))}})
    with closing(store.Store(tmp_path / "state")) as opened:
        opened.write({"soda": {"rows": np.append(rows, 1)}})
        assert (tmp_path / "state-wal").stat().st_size < 50_000


def test_a_changed_byte_is_refused_or_harmless(tmp_path):
    rng = np.random.default_rng(0)
    store.create(path := tmp_path / "state", sections := {"a": {"x": rng.random(3000)}, "b": {"y": [1, 2]}})
    whole, refusals = path.read_bytes(), 0
    for position in [*range(100), *rng.choice(np.flatnonzero(np.frombuffer(whole, np.uint8)), 300), *range(4096, 4120)]:
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 0x81]) + whole[position + 1 :])
        try:
            np.testing.assert_equal(store.read(path), sections)
        except Refusal:
            refusals += 1
    assert refusals > 250
