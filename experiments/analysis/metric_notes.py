"""What a reader must know of the metrics that were asked for."""

from collections.abc import Collection, Iterator

from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.evaluate.metric_names import TRANSFERS


def metric_notes(lookup: Lookup, shown: Collection[str]) -> Iterator[str]:
    run, spec = lookup.run, lookup.spec
    for metric in (each for name, each in run.info.own_metrics.items() if name in shown):
        how = "over all tasks' rows together" if metric.is_pooled else "and averaged over tasks"
        yield (
            f"{metric.title} is computed from {metric.needs} {how}; "
            f"{'higher' if metric.sign > 0 else 'lower'} is better."
        )
    for label in spec.columns:
        pairs = [columns[label] for columns in run.info.columns.values() if label in columns]
        lacks = {name: None for pair in pairs for name in pair.lacks if name not in TRANSFERS}
        if any(name in shown for name in lacks):
            titles = " or ".join(run.metrics[name].title for name in lacks)
            is_tuned = any(pair.chosen and pair.lacks for pair in pairs)
            is_goal = any(name in lacks for name in (spec.tuning.metric, *spec.metrics[:1]))
            yield (
                f"{run.column_title(label)} gives no probabilities, so it has no {titles}"
                f"{', and was tuned by AUC' if is_tuned and is_goal else ''}."
            )
    problems = {dataset.problem for dataset in lookup.datasets if dataset.problem}
    has_transfer = spec.protocol == "task-sequence" and any(name in shown for name in TRANSFERS)
    for problem in sorted(problems) if has_transfer else ():
        for name in [name for name in spec.metrics if run.metrics[name].suits(problem)][:1]:
            where = f", for {problem}" if len(problems) > 1 else ""
            yield f"Transfer and forgetting are measured in {run.metrics[name].title}{where}."
