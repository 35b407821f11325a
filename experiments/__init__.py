"""The harness: task data and learners to records, tables and figures.

Importing this package loads no numerical library.
"""

lazy from lmtl.experiments.analysis.comparison import compare
lazy from lmtl.experiments.api import run, tune
lazy from lmtl.experiments.explanation.api import explain
lazy from lmtl.experiments.records.folder import read_run
lazy from lmtl.experiments.study.own_metrics import metric

__all__ = ["compare", "explain", "metric", "read_run", "run", "tune"]
