"""Which tasks are alike, from their predictions for the same rows."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import silhouette_score
from sklearn.neighbors import NearestNeighbors

from lmtl.arrays import FloatArray, IndexArray

_MOST_GROUPS, _MOST_SCORED = 12, 500
#: The least silhouette. Mere levels lie along a line, where any cut looks better than it is.
_CLEAR_BY_SHAPE, _CLEAR_BY_LEVEL = 0.5, 0.75


def nearest(profiles: FloatArray) -> IndexArray:
    search = NearestNeighbors(n_neighbors=1, algorithm="brute").fit(
        profiles - profiles.mean(axis=0)
    )
    return np.asarray(search.kneighbors(return_distance=False)[:, 0])


def groups(profiles: FloatArray, *, by_shape: bool) -> IndexArray | None:
    """Each task's group, from 1 for the largest; None if there are no clear ones."""
    tree = linkage(profiles, "ward")
    best, least = None, _CLEAR_BY_SHAPE if by_shape else _CLEAR_BY_LEVEL
    scored = np.random.default_rng(0).permutation(len(profiles))[:_MOST_SCORED]
    for n_groups in range(2, min(_MOST_GROUPS, len(profiles) // 2 + 1) + 1):
        labels = fcluster(tree, n_groups, "maxclust")
        if 1 < len(set(labels[scored])) < len(scored):
            score = silhouette_score(profiles[scored], labels[scored])
            best, least = (labels, score) if score > least else (best, least)
    if best is None:
        return None
    return np.asarray(np.argsort(np.argsort(-np.bincount(best), kind="stable"))[best] + 1)


def positions(profiles: FloatArray) -> FloatArray:
    """Two coordinates a task that best keep the root mean square distances."""
    left, sizes, _ = np.linalg.svd(profiles - np.median(profiles, axis=0), full_matrices=False)
    places = left[:, :2] * sizes[:2] / np.sqrt(profiles.shape[1])
    return np.pad(places, [(0, 0), (0, 2 - places.shape[1])])
