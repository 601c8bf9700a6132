"""Randomised trees for each action, which say which past steps are like the present one."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from algorithms.snapshot import Stored, array, key, require
from algorithms.soda.arrays import Floats, IndexVector, Indices, Vector, within

TREES, LEAF = 12, 4  # for each action, and the fewest steps in a leaf; more is smoother, but slower or blunter
_FEATURE_SHARE = 0.5  # that each split chooses among; more fits closer, but makes the trees alike
_LEVELS_PER_CHECK = 6  # that `leaves` descends between asking whether it is done, which costs as much as a level


@dataclass(frozen=True)
class Forest(Stored):
    """All the trees' nodes in flat arrays. A leaf leads to itself."""

    roots: Annotated[Indices, array("i", 2)] = key("roots")  # actions x trees
    feature: IndexVector = key("feature")
    threshold: Vector = key("threshold")
    children: IndexVector = key("children")  # two for each node

    def validate(self) -> None:
        nodes = len(self.feature)
        require(len(self.children) == 2 * nodes == 2 * len(self.threshold), "the trees' arrays differ in size")
        require(self.roots.dtype == self.children.dtype == np.int32, "the trees' nodes should be 32-bit numbers")
        require(self.roots.size and within(self.roots, nodes) and within(self.children, nodes), "a tree lacks a node")
        onward = self.children.reshape(-1, 2) - np.arange(nodes)[:, None]
        require(((onward > 0).all(axis=1) | (onward == 0).all(axis=1)).all(), "a tree has a cycle")

    def leaves(self, features: Floats) -> Indices:
        nodes, children, feature, threshold = self.roots, self.children.take, self.feature.take, self.threshold.take
        while True:
            for _ in range(_LEVELS_PER_CHECK):
                nodes = children(nodes + nodes + (features.take(feature(nodes)) > threshold(nodes)))
            if (children(nodes + nodes) == nodes).all():
                return nodes


class ReplayForest:
    """A forest grown on the replay's steps, with the two averages that value iteration alternates between."""

    def __init__(
        self, features: Floats, origins: Indices, actions: Indices, count: int, targets: Floats, seed: int
    ) -> None:
        from scipy.sparse import csr_matrix  # slow to import and large, like the trees' library

        trees = _grown(features[origins], actions, count, targets, seed)
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        sides = [np.array([tree.children_left, tree.children_right]) for tree in trees]
        looped = [np.where(own < 0, np.arange(own.shape[1]), own) for own in sides]  # a leaf leads to itself
        children = [root + own for own, root in zip(looped, roots, strict=True)]
        self.forest = Forest(
            roots.reshape(count, TREES).astype(np.int32),
            np.concatenate([tree.feature.clip(0) for tree in trees]).astype(np.int16),
            np.concatenate([tree.threshold for tree in trees], dtype=np.float32),
            np.concatenate(children, axis=1).T.astype(np.int32).ravel(),
        )
        leaves = np.empty((count, len(features), TREES), np.int32)
        for index, tree in enumerate(trees):
            leaves[index // TREES, :, index % TREES] = roots[index] + tree.apply(features)
        nodes = len(self.forest.feature)

        def averaging(columns: Indices, weights: Floats) -> Any:
            starts = np.arange(0, columns.size + 1, TREES, dtype=np.int32)
            return csr_matrix((weights.astype(np.float32), columns.ravel(), starts), (len(starts) - 1, nodes))

        own = leaves[actions, origins].ravel()
        self._pooling = averaging(own, 1 / np.bincount(own)[own]).T
        self._reading = averaging(leaves, np.full(leaves.size, 1 / TREES, np.float32))
        self._count, self._sizes = count, np.concatenate([tree.n_node_samples for tree in trees]).astype(np.float32)

    def pooled(self, of_steps: Floats) -> Floats:
        """For each leaf, the mean over its steps."""
        return self._pooling @ of_steps.astype(np.float32)

    def shrunk(self, of_leaves: Floats, strength: float) -> Floats:
        """Hierarchical shrinkage: a split counts in full only where many more than `strength` steps went into it."""
        children, sizes = self.forest.children.reshape(-1, 2), self._sizes
        levels, nodes = [], self.forest.roots.ravel()
        while len(nodes := nodes[children[nodes, 0] != nodes]):
            levels.append(nodes)
            nodes = children[nodes].ravel()
        means = of_leaves.copy()
        for parents in reversed(levels):
            means[parents] = (means * sizes)[children[parents]].sum(axis=1) / sizes[parents]
        shrunk = means.copy()
        for parents in levels:
            trust = (sizes[parents] / (sizes[parents] + strength))[:, None]
            splits = means[children[parents]] - means[parents, None]
            shrunk[children[parents]] = shrunk[parents, None] + trust * splits
        return shrunk

    def best(self, of_leaves: Floats) -> Floats:
        """For each row, the best action's mean over its leaves."""
        return (self._reading @ of_leaves).reshape(self._count, -1).max(axis=0)


def _grown(inputs: Floats, actions: Indices, count: int, targets: Floats, seed: int) -> list[Any]:
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

    rng, trees = np.random.RandomState(seed), []
    with config_context(skip_parameter_validation=True):
        for action in range(count):
            steps = np.flatnonzero(actions == action) if action in actions else [0]
            samples = np.asfortranarray(inputs[steps]), targets[steps].astype(np.float64)
            for _ in range(TREES):
                tree = ExtraTreeRegressor(min_samples_leaf=LEAF, max_features=_FEATURE_SHARE, random_state=rng)
                trees.append(tree.fit(*samples, check_input=False).tree_)
    return trees
