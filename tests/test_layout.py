import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
#: Each folder, and the modules above it, which it must not import.
ABOVE = {
    "lmtl": ("lmtl.data_loaders", "lmtl.experiments", "lmtl_cli"),
    "data_loaders": ("lmtl.experiments", "lmtl_cli"),
    "experiments": ("lmtl_cli",),
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", ABOVE)
def test_imports_go_one_way(folder):
    files = [path for path in (ROOT / folder).rglob("*.py") if path.resolve() == path]
    found = [(path.name, name) for path in files for name in imports(path)]
    assert len(found) > 50
    assert [each for each in found if each[1].startswith(ABOVE[folder])] == []
