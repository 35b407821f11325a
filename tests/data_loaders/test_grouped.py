import numpy as np
import pytest

from lmtl import InputError
from lmtl.data_loaders import load
from lmtl.data_loaders.catalog import DATASETS
from lmtl.data_loaders.user_files.inputs import RawInputs


@pytest.fixture
def farms(publish):
    """Twelve farms, of which farm n has n + 1 harvests."""
    lines = ["rownames,id,size,status,goutput,noutput"]
    for row, farm in enumerate(np.repeat(np.arange(1, 13), np.arange(2, 14)), 1):
        status = "owner" if row % 3 else "share"
        lines.append(f"{row},{farm},{row % 7 / 2},{status},{10 * row},{9 * row}")
    publish("grouped/RiceFarms.csv", "\n".join(lines).encode())


def test_a_table_is_read_as_a_users_file_without_what_gives_its_target_away(farms):
    data = load("rice-farms")
    assert isinstance(data.inputs, RawInputs)
    assert data.inputs.numbers[:3].tolist() == [[0.5], [1.0], [1.5]]
    assert data.X.shape == (90, 3)
    assert np.exp(data.y[:3]) == pytest.approx([10, 20, 30])
    assert list(data.sources) == ["grouped/RiceFarms.csv"]


def test_the_limits_keep_whole_tasks(farms):
    draws = [load("rice-farms", max_rows=40, seed=seed) for seed in (0, 0, 1)]
    for data in draws:
        assert 40 - 13 < data.n_rows <= 40
        assert np.bincount(data.task_codes).tolist() == [farm + 1 for farm in data.task_names]
    assert draws[0].task_names == draws[1].task_names != draws[2].task_names
    assert load("rice-farms", max_rows=90).n_rows == 90
    assert load("rice-farms", max_tasks=5).n_tasks == 5
    with pytest.raises(InputError, match="max_rows is 3, but two tasks need"):
        load("rice-farms", max_rows=3)


def test_each_file_comes_from_its_r_package():
    (file,) = DATASETS["nls-wages"].files
    assert file.urls[0].endswith("/csv/sampleSelection/nlswork.csv")


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "problem", "shape", "n_tasks", "n_families"),
    [
        ("exam-london", "regression", (4059, 15), 65, None),
        ("hsb82", "regression", (7185, 8), 160, None),
        ("chem97", "regression", (31_022, 135), 2410, None),
        ("insteval", "regression", (73_421, 17), 1128, None),
        ("nls-wages", "regression", (28_534, 58), 4711, None),
        ("rice-farms", "regression", (1026, 28), 171, None),
        ("ames", "regression", (2930, 286), 28, None),
        ("nyc-flights", "regression", (32_735, 25), 102, None),
        ("contraception", "classification", (1934, 7), 60, None),
        ("guatemala-immun", "classification", (2159, 23), 161, 1595),
        ("verbal-aggression", "classification", (7584, 34), 316, None),
        ("medpar", "classification", (1495, 6), 54, None),
        ("ui-benefits", "classification", (4877, 26), 51, None),
        ("vietnam-insurance", "classification", (27_765, 11), 194, 5735),
        ("lending-club", "classification", (9857, 69), 50, None),
        ("canada-election", "classification", (2231, 14), 10, None),
        ("hpc-jobs", "multiclass", (4331, 12), 14, None),
        ("cracker-choice", "multiclass", (3292, 12), 136, None),
    ],
)
def test_real_tables(name, problem, shape, n_tasks, n_families):
    data = load(name)
    assert (data.problem, data.X.shape, data.n_tasks) == (problem, shape, n_tasks)
    assert (None if data.groups is None else len(set(data.groups))) == n_families
    assert DATASETS[name].summary.startswith(f"{data.n_rows:,} ")
    assert f" {n_tasks:,} " in DATASETS[name].summary
