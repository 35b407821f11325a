from pathlib import Path

import pandas as pd
import pytest

from lmtl.data_loaders.file_model import FileModel

IDS = ["007", "1.50", "NA", "", "1e3", "3.0"]


@pytest.fixture(autouse=True)
def model(lmtl):
    rows = "".join(f"{each},{row / 2},{row % 2}\n" for row, each in enumerate(IDS))
    for name in ("a.csv", "b.csv", "c.txt"):
        Path(name).write_text(f"id,x,y\n{rows}")
    assert lmtl("fit --data *.csv --target y --learner ella --model m").code == 0


def test_kept_cells_are_as_typed_beside_their_file_and_row(lmtl):
    assert lmtl("fit --data c.txt --update --model m").code == 0
    command = "predict --model m --data b.csv --data c.txt --keep id --out p"
    assert lmtl(command).code == lmtl(command).code == 0
    found = pd.read_csv("p", dtype=str, keep_default_na=False)
    assert found.id.tolist() == IDS * 2
    assert found.iloc[6, :4].to_dict() == {"row": "2", "file": "c.txt", "id": "007", "task": "c"}
    assert "unknown column 'di'" in lmtl("predict --model m --data a.csv --keep di").err
    assert "would replace" in lmtl("predict --model m --data *.csv --out a.csv").err


def test_a_frame_keeps_its_index_and_its_own_values():
    frame = pd.DataFrame({"file": "a", "x": [1, 2], "row": [2**62, 1]}, index=["p", "p"])
    found = FileModel.load("m").predict(frame, keep="row")
    assert found.index.tolist() == ["p", "p"]
    assert (found.row.tolist(), found["row (kept)"].tolist()) == ([0, 1], [2**62, 1])
