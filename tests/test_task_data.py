import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from lmtl.arrays import as_dense
from lmtl.folds import Folds
from lmtl.task_data import TaskData

X = np.array([[0.0], [2.0], [10.0], [20.0]])
Y = np.array([0.0, 1.0, 0.0, 1.0])
TASKS = np.array(["b", "a", "b", "c"])


class Centre:
    def fit(self, inputs):
        self.mean = np.asarray(inputs).mean()
        return self

    def transform(self, inputs):
        return np.asarray(inputs) - self.mean


def test_task_names_and_codes():
    data = TaskData(X, Y, TASKS)
    assert (data.task_names, data.task_codes.tolist()) == (("a", "b", "c"), [1, 0, 1, 2])
    assert TaskData(X, Y, TASKS, task_names=("c", "b", "a")).task_codes.tolist() == [1, 2, 1, 0]
    wide = TaskData(X, np.zeros((4, 2)), problem="regression")
    assert (wide.task_names, wide.task_codes, wide.classes) == ((0, 1), None, None)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_taking_rows_keeps_them_aligned_and_keeps_every_task(layout):
    data = TaskData(layout(X), Y, TASKS, time=np.arange(4), held_out=Y > 0)
    part = data.take(np.array([3, 0]))
    assert as_dense(part.X).tolist() == [[20], [0]]
    assert (part.y.tolist(), part.time.tolist()) == ([1, 0], [3, 0])
    assert (part.held_out.tolist(), part.task_codes.tolist()) == ([True, False], [2, 1])


def test_preprocessing_learns_from_training_rows_alone():
    data = TaskData(X, Y, TASKS, preprocessor=Centre(), held_out=np.arange(4) == 3)
    train, test = data.split(np.array([0, 1]), np.array([2, 3]))
    assert (train.X.tolist(), test.X.tolist()) == ([[-1], [1]], [[9], [19]])
    assert data.X[0] == -4
    assert not vars(data.preprocessor)


def test_folds_part_the_rows_and_share_work():
    folds = Folds(TaskData(X, Y, TASKS), np.array([0, 1, 1, 0]))
    assert len(folds) == 2
    assert [part.X.ravel().tolist() for part in folds.parts(1)] == [[0, 20], [2, 10]]
    assert folds.shared("key", list) is folds.shared("key", list)
