import numpy as np
import pytest

from algorithms.gng import GasRules, GrowingNeuralGas


def learned(vectors, rules):
    gas = GrowingNeuralGas(vectors.shape[1], rules)
    for vector in vectors:
        gas.learn(vector)
    return gas


def test_one_step_follows_the_published_rule():
    gas = learned(np.array([[0.0, 0], [10, 0], [2, 0]]), GasRules())
    np.testing.assert_allclose(gas.weights[gas.slots], [[0.4, 0], [10 - 0.006 * 8, 0]])
    np.testing.assert_allclose(gas.errors[gas.slots], [4 * 0.995, 0])
    assert gas.edges() == [(0, 1)]


def test_separate_clusters_end_up_unconnected():
    rng = np.random.default_rng(0)
    vectors = rng.random((8000, 2)) + 10 * rng.integers(2, size=(8000, 1))
    gas = learned(vectors, GasRules(max_prototypes=20))
    assert len(gas) == 20
    assert gas.squared_distances(vectors).min(axis=1).mean() < 0.03
    winners = set(gas.squared_distances(vectors).argmin(axis=1))  # an edge ages only when one of its ends wins
    assert all(np.linalg.norm(gas.weights[a] - gas.weights[b]) < 2 for a, b in gas.edges() if {a, b} & winners)


def test_insertion_on_mean_error_waits_for_something_new():
    rng = np.random.default_rng(0)
    gas = learned(rng.normal(0, 0.01, (200, 3)), GasRules(insert_every=1, insert_above_mean_error=1))
    assert len(gas) == 2
    gas.learn(np.full(3, 5.0))
    assert len(gas) == 3


@pytest.mark.parametrize("seed", range(10))
def test_a_restored_gas_goes_on_as_an_unbroken_one(seed):
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(900, 4)) + np.linspace(0, 20, 900)[:, None]
    rules, cut = GasRules(insert_every=7, max_age=4), int(rng.integers(900))
    resumed = GrowingNeuralGas.restored(learned(vectors[:cut], rules).snapshot())
    for vector in vectors[cut:]:
        resumed.learn(vector)
    np.testing.assert_equal(resumed.snapshot(), learned(vectors, rules).snapshot())
    assert all(resumed.neighbours(slot) for slot in resumed.slots)
    exact = np.linalg.norm(resumed.weights[resumed.slots] - vectors[0], axis=1)
    assert resumed.ranked(vectors[0]).tolist() == resumed.slots[exact.argsort()].tolist()
