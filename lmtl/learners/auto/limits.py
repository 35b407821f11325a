"""The largest data that `auto` takes."""

from lmtl.errors import InputError
from lmtl.learners.auto.routes import LANDMARKS

_MOST_BYTES = 32e9


def check_size(n_rows: int, n_tasks: int, n_dense_columns: int) -> None:
    """Refuse data whose dense features and weights would not fit in memory."""
    width = 2 * n_dense_columns + LANDMARKS * bool(n_dense_columns)
    # A classifier holds a second model's landmark features while it tries a sharper kernel,
    # and the relations between tasks take a quarter as many again.
    per_row = width + 6 * n_dense_columns + 1.25 * LANDMARKS * bool(n_dense_columns)
    needed = 8 * (n_rows * per_row + 10 * n_tasks * width)
    if needed > _MOST_BYTES:
        raise InputError(
            f"auto would need about {needed / 1e9:.0f} GB for {n_rows} distinct rows, {n_tasks} "
            f"tasks and {n_dense_columns} dense columns, over its limit of {_MOST_BYTES / 1e9:.0f} "
            "GB; fit it on a sample, or use the learner 'pooled' or 'independent'"
        )
