"""Our GNG beside MDP's, on the same vectors in one process. MDP needs `numpy<1.24`: see `make bench-gng`."""

import time

import mdp
import numpy as np

from algorithms.gng import GasRules, GrowingNeuralGas

TIMED_STEPS, ROUNDS, SEEDS = 1000, 5, 3


def clustered(rng, count, dimensions):
    centres = rng.normal(size=(20, dimensions))
    return centres[rng.integers(20, size=count)] + 0.3 * rng.normal(size=(count, dimensions))


def quantisation_error(prototypes, vectors):
    squares = (vectors**2).sum(axis=1)[:, None] - 2 * vectors @ prototypes.T + (prototypes**2).sum(axis=1)
    return squares.min(axis=1).mean()


def compare(dimensions, nodes, seed):
    growth = 100 * nodes + 1000
    vectors = clustered(np.random.default_rng(seed), growth + ROUNDS * TIMED_STEPS + 2000, dimensions)
    ours = GrowingNeuralGas(dimensions, GasRules(max_prototypes=nodes))
    theirs = mdp.nodes.GrowingNeuralGasNode(start_poss=[v.copy() for v in vectors[:2]], max_nodes=nodes)

    def train_ours(batch):
        for vector in batch:
            ours.learn(vector)

    train_ours(vectors[:growth])
    theirs.train(vectors[2:growth])
    seconds = {train_ours: [], theirs.train: []}
    for batch in np.split(vectors[growth:-2000], ROUNDS):
        for train, times in seconds.items():
            start = time.process_time()
            train(batch)
            times.append(time.process_time() - start)
    return [
        *(1e6 * np.median(times) / TIMED_STEPS for times in seconds.values()),
        quantisation_error(ours.weights[ours.slots], vectors[-2000:]),
        quantisation_error(theirs.get_nodes_position(), vectors[-2000:]),
    ]


if __name__ == "__main__":
    print("| dimensions | nodes | ours, µs a step | MDP | ratio | our error | MDP's |\n" + "|---" * 7 + "|")
    for shape in (10, 100), (10, 400), (1280, 50):
        our_time, their_time, our_error, their_error = np.mean([compare(*shape, s) for s in range(SEEDS)], axis=0)
        print(
            f"| {shape[0]} | {shape[1]} | {our_time:.0f} | {their_time:.0f} | {their_time / our_time:.1f}x "
            f"| {our_error:.4g} | {their_error:.4g} |"
        )
