"""Says how a dataset is split, where a reader could not guess it, and how to change that."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from lmtl.arrays import AnyArray
from lmtl.experiments.evaluate.splits import Split


def split_notes(first: Split) -> Iterator[str]:
    data, identity, rule = first.data, first.identity, first.identity.rule
    if rule.new_tasks:
        n_tested = first.n_tasks - first.n_trained
        yield (
            f"Each split holds out {n_tested} of the {data.n_tasks} tasks whole, so scores are "
            "for tasks that no learner has seen."
        )
    if rule.n_periods and data.time is not None:
        splits = [Split(data, replace(identity, index=index)) for index in range(rule.n_periods)]
        spans = "; ".join(_span(data.time[each.test_rows]) for each in splits)
        yield f"Each split trains on earlier rows, and tests on one period: {spans}."
    if data.groups is not None:
        # Without the limits on size, which would hide the rows that are set aside.
        share = rule.train_size if rule.n_periods and isinstance(rule.train_size, float) else None
        whole = replace(identity, rule=replace(rule, train_size=share, test_size=None))
        kept, free = Split(data, whole), Split(replace(data, groups=None), whole)
        n_train = len(free.train_rows) - len(kept.train_rows)
        n_test = len(free.test_rows) - len(kept.test_rows)
        if n_train + n_test:
            yield (
                f"The first split sets aside {n_train:,} training and {n_test:,} test rows, whose "
                "groups are on its other side; --no-group uses them."
            )


def _span(times: AnyArray) -> str:
    ends = pd.Index([times.min(), times.max()]).unique()
    if ends.dtype.kind == "f":
        return " to ".join(np.format_float_positional(end, trim="-") for end in ends)
    return " to ".join(ends.astype(str))
