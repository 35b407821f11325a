import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

import lmtl
from lmtl.saving.names import CLASSES, class_named, name_of

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("name", CLASSES)
def test_each_name_has_a_class_of_its_own(name):
    assert name_of(class_named(name)) == name


def test_renaming_a_module_and_its_class_breaks_no_saved_model(tmp_path):
    old = STORED / "format-1/learners/lilelopam.lmtl"
    model, then = lmtl.load_with_extras(old)
    lmtl.save(model, tmp_path / "new.lmtl", extras=then)
    with ZipFile(tmp_path / "new.lmtl") as archive:
        assert b"lmtl.learners" not in archive.read("lmtl-model.json")

    package = tmp_path / "lmtl"
    shutil.copytree(Path(lmtl.__file__).parent, package, symlinks=True)
    source = package / "learners/lifelong/lilelopam.py"
    source.with_name("moved.py").write_text(source.read_text().replace("LiLeLopam", "Moved"))
    source.unlink()
    registry = package / "registry.py"
    registry.write_text(registry.read_text().replace("lilelopam:LiLeLopam", "moved:Moved"))
    code = """if True:
        import sys, lmtl
        for path in sys.argv[1:]:
            model, then = lmtl.load_with_extras(path)
            print(type(model).__name__, model.decision_function(then["X"], then["tasks"])[0])
    """
    command = [sys.executable, "-c", code, old, "new.lmtl"]
    words = subprocess.check_output(command, cwd=tmp_path, text=True).split()
    assert words[::2] == ["Moved", "Moved"]
    np.testing.assert_allclose(np.array(words[1::2], float), then["scores"][0], atol=1e-6)
