"""`lmtl tune`: every candidate's score, on the first split's training rows."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from lmtl.errors import InputError
from lmtl.experiments.evaluate.tuning import params_of
from lmtl.experiments.execute.executor import Executor
from lmtl.experiments.runner import prepare
from lmtl.experiments.spec import params_file
from lmtl.experiments.spec.options import Options
from lmtl.experiments.spec.schema import Params
from lmtl.experiments.spec.settings import plain

COLUMNS = ["dataset", "learner", "params", "metric", "value", "chosen", "failure"]


@dataclass(frozen=True)
class Tuned:
    #: By dataset and learner.
    chosen: dict[tuple[str, str], Params]
    #: One row a candidate, in the order tried.
    candidates: pd.DataFrame

    def _repr_html_(self) -> str:
        return str(self.candidates.to_html(index=False))

    @property
    def has_failed(self) -> bool:
        return bool((self.candidates["failure"] != "").any())


def tune_experiment(options: Options, executor: Executor, out: Path | None) -> Tuned:
    """Tune each learner that has a grid, even one that the spec runs at its defaults."""
    options.no_verdict = True  # so no controls are added
    study = prepare(options, executor.reporter)
    for info in study.infos:
        for caveat in info.caveats:
            executor.reporter.note(f"{info.label}: {caveat}")
    cells = {pair: cell for pair in study.searches if (cell := study.search(*pair)) is not None}
    if not cells:
        raise InputError("no learner here has a parameter to tune; give a grid, as name:key=[1,2]")
    if out is not None:
        out.mkdir(parents=True, exist_ok=True)
    chosen = {}
    rows: list[tuple[object, ...]] = []
    for pair, outcome in executor.outcomes("Tuning", cells, study.data_by_digest).items():
        if outcome.failure:
            rows.append((*pair, {}, "", None, False, outcome.failure))
            continue
        chosen[pair] = study.columns[pair[1]].adopted(cells[pair].chosen(outcome))
        for number, each in enumerate(outcome.candidates):
            params = plain(params_of(each.choice, cells[pair].grid))
            is_best = number == outcome.best
            rows.append((*pair, params, outcome.metric, each.score, is_best, each.failure))
    if out is not None and chosen:
        # With the fixed parameters too, since the choice was made for them.
        whole = {pair: study.spec.learners[pair[1]].params | each for pair, each in chosen.items()}
        params_file.write(out / params_file.NAME, whole)
    return Tuned(chosen, pd.DataFrame(rows, columns=COLUMNS))
