import subprocess
import sys
from pathlib import Path

from setuptools.command.egg_info import FileList

ROOT = Path(__file__).parents[1]


def test_the_checkout_can_be_imported_beside_a_folder_of_its_name(tmp_path):
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    subprocess.run(["make", f"VENV={venv}", venv / "packages"], cwd=ROOT, check=True)
    (tmp_path / "lmtl").mkdir()
    command = [venv / "bin/python", "-E", "-c", "import lmtl; print(lmtl.__file__)"]
    found = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)
    assert Path(found.stdout.strip()).resolve() == (ROOT / "lmtl/__init__.py").resolve()


def test_the_sdist_has_what_the_build_and_the_readme_need(monkeypatch):
    monkeypatch.chdir(ROOT)
    listed = FileList()
    for line in Path("MANIFEST.in").read_text().splitlines():
        if not line.startswith("#"):
            listed.process_template_line(line)
    compiled = (".pyx", ".pxd", ".pxi", ".h")
    needed = [path for path in Path("lmtl/learners").rglob("*") if path.suffix in compiled]
    needed += [*Path("docs").rglob("*.md"), *Path("examples").glob("*.py")]
    assert len(needed) > 40
    assert set(needed) <= set(map(Path, listed.files))
