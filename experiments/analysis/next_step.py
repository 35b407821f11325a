"""The model to fit after a comparison, and the command that fits it."""

import shlex
from collections import Counter

from lmtl.experiments.analysis.contest import Contest
from lmtl.experiments.analysis.marks import Marks
from lmtl.experiments.analysis.sharing import Ruling
from lmtl.experiments.records.run import ColumnInfo
from lmtl.experiments.spec import settings
from lmtl.experiments.spec.data_names import FRAMES
from lmtl.experiments.spec.options import fit_options, fit_words
from lmtl.experiments.spec.schema import Params


def parameters_of(column: ColumnInfo) -> Params:
    """Its fixed parameters, and those that tuning chose on the most splits."""
    counts = Counter(map(repr, column.chosen))
    chosen = max(column.chosen, key=lambda params: counts[repr(params)], default={})
    return {name: value for name, value in (column.params | chosen).items() if name != "problem"}


def next_step(ruling: Ruling, marks: Marks) -> tuple[str, str]:
    """Why this model, and the command. It is the simplest that is tied with the best."""
    contest, run = ruling.contest, ruling.contest.lookup.run
    sharing, columns = run.info.spec.sharing, run.info.columns[contest.dataset.label]
    assert sharing is not None
    learners = [label for label in contest.ranking if label != sharing.floor]
    savable = [label for label in learners if columns[label].is_savable]
    if not savable:
        return "", ""
    best, title = savable[0], run.column_title
    marked = marks.of(contest)
    tied = [
        label
        for label in [sharing.pooled, sharing.baseline, *run.info.spec.columns]
        if label in savable and (label in marked or best not in marked)
        if label == best or contest.lead(best, label).standing == "tied"
    ]
    if tied[0] == best:
        reason = f"{title(best)} has the best score, and no simpler model is tied with it"
    else:
        reason = f"{title(tied[0])} is the simplest model that is tied with the best, {title(best)}"
    if best != learners[0]:
        reason = f"A model file cannot hold {title(learners[0])}. Of the rest, {reason}"
    return f"{reason}. To fit it to all rows:", _command(contest, tied[0])


def _command(contest: Contest, label: str) -> str:
    info = contest.lookup.run.info
    column, entry = (
        info.columns[contest.dataset.label][label],
        info.spec.datasets[contest.dataset.entry],
    )
    name, params = info.spec.learners[label].name, parameters_of(column)
    if not entry.file:
        params |= {"problem": column.params["problem"]} if "problem" in column.params else {}
        return f"lmtl.make_learner({name!r}{_keywords(params)}).fit(X, y, tasks)"
    if entry.file == FRAMES["data"]:
        options = _keywords(fit_options(entry))
        learner = f"make_learner({name!r}{_keywords(params)})"
        return f"FileModel.fit({learner}, read_task_data(frame{options}))"
    model = ["--learner", settings.written(name, params), "--model", f"{info.name}.lmtl"]
    return shlex.join(["lmtl", "fit", *fit_words(entry), *model])


def _keywords(values: Params) -> str:
    return "".join(f", {key}={settings.revive(value)!r}" for key, value in values.items())
