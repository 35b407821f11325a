"""The largest data that `auto` takes."""

from lmtl.learners.auto.process.routes import LANDMARKS
from lmtl.memory import check_memory

_ADVICE = "fit it on a sample, or use the learner 'pooled' or 'independent'"
#: Of the additive terms, while a posterior is found.
_COPIES = 6


def check_size(n_rows: int, n_tasks: int, n_dense_columns: int) -> None:
    """Refuse data whose dense features and weights would not fit in memory."""
    width = 2 * n_dense_columns + LANDMARKS * bool(n_dense_columns)
    # A classifier holds a second model's landmark features while it tries a sharper kernel,
    # and the relations between tasks take a quarter as many again.
    per_row = width + 6 * n_dense_columns + 1.25 * LANDMARKS * bool(n_dense_columns)
    check_memory(
        8 * (n_rows * per_row + 10 * n_tasks * width),
        "auto",
        f"{n_rows:,} distinct rows, {n_tasks:,} tasks and {n_dense_columns:,} dense columns",
        _ADVICE,
    )


def check_terms(n_examples: int, n_terms: int) -> None:
    """Refuse an additive model that would not fit in memory."""
    work = f"{n_examples:,} labels and {n_terms:,} additive terms"
    check_memory(8 * _COPIES * n_examples * n_terms, "auto", work, _ADVICE)
