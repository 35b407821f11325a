import re
import subprocess
import sys
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name

import pytest

from lmtl import InputError
from lmtl.data_loaders import load
from lmtl.data_loaders.catalog import DATASETS
from lmtl.data_loaders.fetching import DataUnavailable
from lmtl.data_loaders.remote_files import remote_files


def test_listing_loads_no_numerical_library():
    code = (
        "import sys, lmtl.data_loaders.catalog;"
        "print(*{'numpy', 'pandas', 'sklearn', 'requests'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_every_published_file_belongs_to_one_dataset():
    listed = [file for dataset in DATASETS.values() for file in dataset.files]
    assert sorted(listed, key=str) == sorted(remote_files("*"), key=str)
    for file in listed:
        assert re.fullmatch("[0-9a-f]{64}", file.sha256)
        assert all(re.fullmatch(r"https://[\w./~-]+", url) for url in file.urls)


def test_only_the_largest_download_is_left_out_of_all():
    assert [name for name, each in DATASETS.items() if not each.in_all] == ["sentiment-original"]


def test_the_manual_names_every_dataset_and_option():
    manual = (Path(__file__).parents[2] / "docs" / "datasets.md").read_text("utf-8")
    for name, dataset in DATASETS.items():
        options = signature(resolve_name(f"lmtl.data_loaders.{dataset.loader}")).parameters
        for word in (name, *list(options)[len(dataset.arguments) :]):
            assert f"`{word}`" in manual


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("land-mine", {}, "did you mean 'landmine'"),
        ("mnist", {"pixel": "raw"}, "did you mean 'pixels'"),
        ("mnist", {"pixels": "units"}, "did you mean 'unit'"),
        ("digits", {"seed": 1}, "digits takes no options"),
        ("spam", {"features": "tfidf"}, "did you mean 'log-tf-idf'"),
        ("toxcast", {"n_tasks": 0}, "n_tasks must be an integer"),
        ("newsgroups", {"train_per_task": 1}, r"train_per_task must be an integer in \[2"),
        ("synthetic-groups", {"n_features": 7}, r"n_features must be an integer in \[8"),
        ("synthetic-groups", {"seed": -1}, "seed must be"),
        ("synthetic-groups", {"n_samples": 2.5}, "n_samples must be an integer"),
        ("synthetic-groups", {"n_samples": 10**9}, "need about 1,024.0 GB"),
        ("grouped-stream", {"problem": "regresion"}, "did you mean 'regression'"),
    ],
)
def test_bad_names_and_options_are_refused(name, options, message):
    with pytest.raises(InputError, match=message):
        load(name, **options)


def test_a_dataset_that_cannot_be_had_says_how_to_supply_it(own_folders):
    with pytest.raises(DataUnavailable, match=r"landminedata\.mat.*by hand"):
        load("landmine")
