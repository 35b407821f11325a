import pytest

from lmtl.experiments.analysis.verdicts import Summary, verdict
from lmtl.experiments.evaluate.metric_names import METRICS


@pytest.mark.parametrize(
    ("metric", "ours", "published", "expected"),
    [
        ("error", (0.104, 0.001, 100), (0.1, None, 100), "matches"),
        ("error", (0.106, 0.001, 100), (0.1, None, 100), "differs"),
        ("accuracy", (0.106, 0.001, 100), (0.1, None, 100), "differs"),
        ("auc", (0.819, 0.06, 100), (0.8, 0.08, 100), "matches"),
        ("auc", (0.821, 0.06, 100), (0.8, 0.08, 100), "close"),
        ("auc", (0.719, 0.06, 100), (0.8, 0.08, 100), "differs"),
        ("support_vectors", (1099, 5, 10), (1000, None, 10), "matches"),
        ("support_vectors", (899, 5, 10), (1000, None, 10), "differs"),
        ("rows", (500, None, 1), (1000, None, 1), "differs"),
        ("seconds", (1, 0.1, 10), (1, 0.1, 10), ""),
    ],
)
def test_the_rule(metric, ours, published, expected):
    assert (
        verdict(Summary(*ours), Summary(*published), METRICS[metric], is_substitute=False)
        == expected
    )


def test_a_substitute_never_matches():
    same = Summary(0.1, 0.01, 10)
    assert verdict(same, same, METRICS["error"], is_substitute=True) == "other data"
