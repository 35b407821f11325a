"""The most able learners, denied the other tasks: what sharing has to beat."""

from lmtl.learners.auto.auto import Auto
from lmtl.learners.reference.boosted import Boosted
from lmtl.learners.reference.per_task import Separate
from lmtl.parameters import ProblemChoice, Seed, parameters


@parameters
class AutoAlone(Separate):
    """`Auto`, tuned and fitted on each task by itself. The parameters are its own.

    Examples
    --------
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = AutoAlone().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6369
    """

    problems = ("classification", "regression")

    problem: ProblemChoice = "auto"
    random_state: Seed = 0

    def _prototype(self) -> Auto:
        return Auto(random_state=self.random_state)


@parameters
class BoostedAlone(Separate):
    """`Boosted`, fitted to each task by itself. The parameters are its own.

    Examples
    --------
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = BoostedAlone().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.5726
    """

    problems = ("classification", "regression")

    problem: ProblemChoice = "auto"
    random_state: Seed = 0

    def _prototype(self) -> Boosted:
        return Boosted(random_state=self.random_state)
