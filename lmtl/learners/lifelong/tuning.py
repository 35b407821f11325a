"""What tuning candidates share: each fold's rows, units and summaries."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from scipy import sparse

from lmtl.arrays import IndexArray, Matrix
from lmtl.learners.lifelong.summaries import Summaries
from lmtl.learners.lifelong.summarising import summarise, with_alpha
from lmtl.samples import Samples

#: What the cache may hold.
MOST_BYTES = 2**29
#: The summaries that a warm start needs at once: its own, and at most two on its path.
_PATH_LENGTH = 3


@dataclass(frozen=True)
class PreparedFold:
    """A fold's training rows in the model's units, and its test rows in the user's."""

    #: The fitted attributes that precede any learning.
    state: dict[str, Any]
    train: Samples
    test_rows: IndexArray
    test_X: Matrix
    #: The tasks to score, and each test row's position among them; None in the wide form.
    asked: IndexArray
    positions: IndexArray | None

    @property
    def n_bytes(self) -> int:
        entries = sum(X.size * (1 + sparse.issparse(X)) for X in (self.train.X, self.test_X))
        return int(8 * (entries + 3 * len(self.train.y) + 2 * len(self.test_rows)))

    def summaries(
        self,
        alpha: float,
        blank: Callable[[int], Summaries],
        cache: SummaryCache,
        key: Hashable,
        n_folds: int,
    ) -> Summaries:
        """The summaries at `alpha`, from a warm start if the cache has room for its path.

        The path depends on `alpha` alone, so scores do not depend on the order of the candidates.
        """

        def compute() -> Summaries:
            summaries = blank(self.train.n_tasks)
            summaries.alpha = float(alpha)
            need = n_folds * (self.n_bytes + _PATH_LENGTH * summaries.n_bytes)
            if alpha == 1 or need > MOST_BYTES:
                summarise(self.train, summaries)
                return summaries
            before = 0.1 if alpha < 0.1 else 10.0 if alpha > 10 else 1.0
            return with_alpha(self.summaries(before, blank, cache, key, n_folds), self.train, alpha)

        return cache.get((key, alpha), compute)


class SummaryCache:
    """Forgets what was used longest ago."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, Any] = {}
        self.n_bytes = 0

    def get[T: (Summaries, PreparedFold)](self, key: Hashable, compute: Callable[[], T]) -> T:
        if key in self._entries:
            value: T = self._entries.pop(key)
        else:
            value = compute()
            self.n_bytes += value.n_bytes
        self._entries[key] = value
        while self.n_bytes > MOST_BYTES:
            self.n_bytes -= self._entries.pop(next(iter(self._entries))).n_bytes
        return value
