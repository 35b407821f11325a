"""Which metrics each dataset's fits compute, and which one its tuning goes by."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from lmtl.errors import InputError
from lmtl.experiments.evaluate.measures import Measure, Scoring
from lmtl.experiments.evaluate.metric_names import METRICS, TRANSFERS, Metric
from lmtl.experiments.execute.code_digests import short_digest
from lmtl.experiments.spec.metrics import wanted_metrics
from lmtl.experiments.spec.schema import Spec
from lmtl.experiments.study.own_metrics import own_measure
from lmtl.learners.base import Learner
from lmtl.task_data import TaskData


class Measuring:
    """Making it loads the user's own metrics, and refuses one that no dataset could have."""

    def __init__(
        self, spec: Spec, objects: Mapping[str, Any], datasets: Sequence[TaskData]
    ) -> None:
        self._spec, problems = spec, {data.problem for data in datasets}
        self._measures = {name: Measure.built_in(name) for name in METRICS} | {
            label: own_measure(label, text, objects, datasets)
            for label, text in spec.own_metrics.items()
        }
        for name in spec.metrics if problems else ():
            if name in TRANSFERS and spec.protocol != "task-sequence":
                raise InputError(f'{name} takes a spec with protocol = "task-sequence"')
        named = [self._measures[name].metric for name in spec.metrics]
        if problems and named and all(m.needs and not any(map(m.suits, problems)) for m in named):
            raise InputError(
                f"{spec.metrics[0]} is a metric for {named[0].problem}, "
                f"which does not suit {', '.join(spec.datasets)}"
            )

    @property
    def own(self) -> dict[str, Metric]:
        return {label: self._measures[label].metric for label in self._spec.own_metrics}

    @property
    def digests(self) -> dict[str, str]:
        return {
            label: short_digest(repr(self._measures[label])) for label in self._spec.own_metrics
        }

    def for_tuning(self, problem: str) -> Measure | None:
        names = [self._spec.tuning.metric, *self._spec.metrics]
        return next(iter(self._suited(names, problem)), None)

    def for_fits(self, problem: str, *, export: bool = False) -> Scoring:
        is_sequence = self._spec.protocol == "task-sequence"
        leads = self._suited(self._spec.metrics if is_sequence else (), problem)
        measures = self._suited(wanted_metrics(self._spec), problem)
        return Scoring(measures, next(iter(leads), None), export and is_sequence)

    def beyond(self, learner: Learner, problem: str) -> list[str]:
        """The metrics that were asked for and that this learner cannot have."""
        scoring = self.for_fits(problem)
        names = [each.name for each in scoring.measures if not each.can_score(learner, problem)]
        return [*names, *TRANSFERS] if scoring.lead and scoring.lead.name in names else names

    def _suited(self, names: Iterable[str], problem: str) -> tuple[Measure, ...]:
        found = (self._measures[name] for name in names if name != "auto")
        return tuple(each for each in found if each.metric.suits(problem))
