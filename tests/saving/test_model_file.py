import io
import json
import pickle
import subprocess
import sys
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge

from lmtl import InputError, load, load_with_extras, make_learner, save
from lmtl.learners import PerTask, Trivial
from lmtl.registry import LEARNERS
from lmtl.scaling import Scaling

X = np.random.default_rng(0).normal(size=(12, 2))
DOCUMENT = "lmtl-model.json"


@pytest.fixture
def model():
    return make_learner("independent").fit(X, np.arange(12))


@pytest.fixture
def path(tmp_path, model):
    save(model, tmp_path / "model.lmtl")
    return tmp_path / "model.lmtl"


def rewrite(path, members=None, **changes):
    with ZipFile(path) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    contents[DOCUMENT] = json.dumps(json.loads(contents[DOCUMENT]) | changes)
    with ZipFile(path, "w") as archive:
        for name, content in (contents | (members or {})).items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    "labels",
    [["né", "sí"], [False, True], np.array(["a", "b"]), np.array([1, 2], np.int8), [0.5, 2.0]],
)
def test_labels_task_ids_and_column_names_keep_their_types(path, labels):
    y = np.tile(labels, 6) if isinstance(labels, np.ndarray) else labels * 6
    table = pd.DataFrame(X, columns=["a", "b"])
    model = make_learner("pooled", alpha=np.float32(2)).fit(table, y, [7, "7", "007", 2**70] * 3)
    save(model, path)
    loaded = load(path)
    assert loaded.tasks_ == [7, 2**70, "007", "7"]
    assert repr(loaded.predict(table)) == repr(model.predict(table))
    assert repr(loaded) == repr(model)
    assert loaded.feature_names_in_.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 1, 1.0, 0.1, np.nan, -np.inf, "\udcff", ["list"], ("array", 0)],
        {1: {2}, "1": frozenset({3}), (1, 2): {}},
        [np.float32(1.5), np.bool_(True), np.str_("x"), np.array(3), np.empty((0, 2))],
        np.array([[None, "a"], [1, 2.5]], dtype=object),
        np.array(["x", "yz"], dtype="T"),
        Scaling(np.zeros(2), np.ones(2), True),
        LEARNERS["kang"],
    ],
)
def test_extras_come_back_as_they_were(path, model, value):
    save(model, path, extras={"value": value})
    assert repr(load_with_extras(path)[1]) == repr({"value": value})


def test_arrays_and_generators_go_on_as_before(path, model):
    rng = np.random.default_rng(1)
    rng.random(3, np.float32)
    extras = {"rng": rng, "sparse": sparse.csr_array(X), "fortran": np.asfortranarray(X)}
    save(model, path, extras=extras)
    loaded = load_with_extras(path)[1]
    assert loaded["rng"].random(dtype=np.float32) == rng.random(dtype=np.float32)
    assert loaded["rng"].spawn(1)[0].random() == rng.spawn(1)[0].random()
    assert (loaded["sparse"].toarray() == X).all()
    assert loaded["fortran"].flags.f_contiguous
    assert loaded["fortran"].flags.writeable


def test_a_new_process_loads_it_and_importing_lmtl_is_light(path, model):
    code = "import sys, lmtl; print('numpy' in sys.modules, lmtl.load(sys.argv[1]).intercept_[0])"
    output = subprocess.check_output([sys.executable, "-c", code, path], text=True)
    assert output.split() == ["False", str(model.intercept_[0])]


def test_what_cannot_be_saved_is_refused_before_any_file_is_touched(path, model):
    class Mine(Trivial):
        pass

    before, cycle = path.read_bytes(), []
    cycle.append(cycle)
    for learner, extras, message in [
        (Mine(), {}, "cannot save model: .*Mine.*use pickle"),
        (PerTask(estimator=Ridge()), {}, r"cannot save model\.estimator: .*Ridge"),
        (Trivial(), {"hook": print}, r"cannot save extras\.hook"),
        (Trivial(), {"cycle": cycle}, "contains itself"),
    ]:
        with pytest.raises(InputError, match=message):
            save(learner.fit(X, np.arange(12)), path, extras=extras)
    with pytest.raises(NotFittedError):
        save(Trivial(), path)
    with pytest.raises(InputError, match="learner and then a path"):
        save(path, model)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_a_cut_file_is_refused(path):
    content = path.read_bytes()
    for length in range(50, len(content), 13):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match="cut or damaged"):
            load(path)


def test_a_changed_byte_is_refused_or_changes_nothing(path):
    content, n_refused = path.read_bytes(), 0
    for position in range(0, len(content), 7):
        damaged = bytearray(content)
        damaged[position] ^= 0x11
        path.write_bytes(damaged)
        try:
            loaded = load(path)
        except InputError:
            n_refused += 1
        else:
            save(loaded, path)
            assert path.read_bytes() == content
    assert n_refused > len(content) / 14


def test_other_files_are_refused(path, model):
    archive = io.BytesIO()
    np.savez(archive, X=X)
    for content in (b"", b"task,y\n1,2\n", pickle.dumps(model), archive.getvalue()):
        path.write_bytes(content)
        with pytest.raises(InputError, match="is not an lmtl model file"):
            load(path)
    for other in (path.parent, path.with_name("absent")):
        with pytest.raises(InputError, match="cannot read"):
            load(other)


def test_a_newer_format_names_the_version_to_use(path):
    rewrite(path, format_version=99, lmtl_version="7.0")
    with pytest.raises(InputError, match=r"newer lmtl \(7\.0\).*format 99"):
        load(path)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", ["fractions:Fraction", "lmtl.atomic:Path", "lmtl.__main__:Main"])
def test_only_classes_of_the_table_are_made(path, name, version):
    rewrite(path, model=["object", name, None], format_version=version)
    with pytest.raises(InputError, match="does not have"):
        load(path)


def test_a_learner_of_a_later_release_is_not_called_damage(path):
    rewrite(path, model=["object", "yet-to-come", None], lmtl_version="7.0")
    with pytest.raises(InputError, match=r"'yet-to-come'.*7\.0: upgrade"):
        load(path)


def test_pickled_arrays_and_files_without_a_learner_are_refused(path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([None]), allow_pickle=True)
    rewrite(path, {"0.npy": pickled.getvalue()})
    with pytest.raises(InputError, match="allow_pickle"):
        load(path)
    rewrite(path, model=["list"])
    with pytest.raises(InputError, match="no learner"):
        load(path)
