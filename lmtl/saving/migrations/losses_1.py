"""Model format 1 had no choice of a classifier's loss, nor of the prior on an EP intercept."""

from lmtl.saving.encoding import Saved

_EP = {"ep-stl", "ep-stlf", "mtlf", "mtlc", "mtlc0"}
_BATCH = {"kang", "ccmtl", "caso"}
_TREES = {"tree", "lilelopam", "supervised-partition", "kmeans-partition"}


def upgrade(saved: Saved) -> None:
    if saved.name in _EP:
        saved.state["intercept_prior_variance"] = 10.0
    elif saved.name in _BATCH:
        saved.state["loss"] = "logistic"
    elif saved.name in {"stl", "ella", "go-mtl", *_TREES}:
        saved.state |= {"loss": "logistic", "negative_target": -1.0}
