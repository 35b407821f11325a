"""Splits, task orders, predictions and a sequence's scores as CSV files, for use in other tools."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from lmtl.arrays import AnyArray
from lmtl.experiments.evaluate.outcomes import Outcome
from lmtl.experiments.evaluate.splits import Split
from lmtl.experiments.records.assembly import Place
from lmtl.experiments.records.files import write_csv
from lmtl.experiments.study.study import Study


def write_exports(study: Study, outcomes: Mapping[Place, Outcome], folder: Path) -> None:
    for label, dataset in study.datasets.items():
        for index in range(study.spec.splits):
            split = Split(dataset.data, replace(dataset.first_split, index=index))
            frames = [("splits", _rows(split)), ("task_orders", _task_order(split))]
            for column in study.spec.columns:
                outcome = outcomes.get((label, column, index))
                if outcome is not None and outcome.predictions is not None:
                    frames.append(
                        ("predictions", _predictions(split, column, *outcome.predictions))
                    )
                if outcome is not None and outcome.matrices:
                    frames.append(("task_matrix", _matrix(split, column, outcome.matrices)))
            for name, frame in frames:
                if dataset.row_numbers is not None and "row" in frame:
                    if dataset.row_files is not None:
                        frame["file"] = dataset.row_files[frame["row"]]
                    frame["row"] = dataset.row_numbers[frame["row"]]
                frame.insert(0, "dataset", label)
                frame.insert(1, "split", index)
                write_csv(frame, folder / f"{name}.csv", append=True)


def _rows(split: Split) -> pd.DataFrame:
    """Training rows come in the order that learners saw them."""
    parts = np.repeat(["train", "test"], [len(split.train_rows), len(split.test_rows)])
    return pd.DataFrame({"part": parts, "row": np.r_[split.train_rows, np.sort(split.test_rows)]})


def _task_order(split: Split) -> pd.DataFrame:
    names = split.task_names[: split.n_trained]
    return pd.DataFrame({"position": np.arange(len(names)) + 1, "task": names})


def _matrix(split: Split, learner: str, matrices: Mapping[str, bytes]) -> pd.DataFrame:
    """Each task's score at each moment of a task sequence, where it has one."""
    order = _task_order(split)
    moments = pd.MultiIndex.from_product(
        [[learner], matrices, order["position"]], names=["learner", "metric", "tasks_learned"]
    )
    frame = moments.to_frame(index=False).merge(order, how="cross")
    return frame.assign(value=np.frombuffer(b"".join(matrices.values()))).dropna(subset="value")


def _predictions(split: Split, learner: str, scores: bytes, positive: bytes) -> pd.DataFrame:
    answers = split.answers
    outputs_per_row = split.n_tasks if split.test_tasks is None else 1
    score: AnyArray = np.frombuffer(scores)
    target = answers.y
    prediction: AnyArray = score if answers.is_regression else np.frombuffer(positive, np.uint8)
    if split.data.problem == "multiclass":
        names, score = np.array(split.data.class_names, object), score.reshape(len(target), -1)
        target, prediction = names[target.astype(np.intp)], names[score.argmax(axis=1)]
        score = score.max(axis=1)
    frame = pd.DataFrame(
        {
            "learner": learner,
            "row": split.scored_rows[answers.positions // outputs_per_row],
            "task": np.repeat(np.array(split.task_names, dtype=object), answers.sizes),
            "target": target,
            "score": score,
            "prediction": prediction,
        }
    )
    return frame.sort_values("row", kind="stable")
