from pathlib import Path

from setuptools.command.egg_info import FileList

ROOT = Path(__file__).parents[1]


def test_the_sdist_has_what_the_build_and_the_readme_need(monkeypatch):
    monkeypatch.chdir(ROOT)
    listed = FileList()
    for line in Path("MANIFEST.in").read_text().splitlines():
        if not line.startswith("#"):
            listed.process_template_line(line)
    compiled = (".pyx", ".pxd", ".pxi", ".h")
    needed = [path for path in Path("lmtl").rglob("*") if path.suffix in compiled]
    needed += [*Path("docs").rglob("*.md"), *Path("examples").glob("*.py")]
    assert len(needed) > 40
    assert set(needed) <= set(map(Path, listed.files))
