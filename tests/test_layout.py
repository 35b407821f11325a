import ast
from graphlib import TopologicalSorter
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


def module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    parts = parts if parts[0].startswith("lmtl") else ("lmtl", *parts)
    return ".".join(parts).removesuffix(".__init__")


def test_no_module_imports_itself_in_a_circle():
    """Imports in functions, lazy ones and those for type checking count too."""
    files = [path for folder in (*ABOVE, "lmtl_cli") for path in (ROOT / folder).rglob("*.py*")]
    modules = {module_name(path): path for path in files if path.suffix in (".py", ".pyi")}
    graph = {
        module: {
            name if name in modules else name.rpartition(".")[0]
            for name in imports(path)
            if name != "lmtl.__version__"  # a constant, which the package sets first
        }
        for module, path in modules.items()
    }
    assert "lmtl.learners.base" in graph["lmtl.learners.online"]
    TopologicalSorter(graph).prepare()  # raises CycleError, which lists the circle
