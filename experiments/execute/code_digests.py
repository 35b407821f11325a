"""Finds the code that a module depends on, so that an edit to any of it can be noticed."""

import ast
import hashlib
import importlib.util
import sys
import sysconfig
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder
from pathlib import Path

import psutil

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


@dataclass(frozen=True)
class ModuleCode:
    path: str
    #: The file's text if it is Python; else a stamp that changes when the file does.
    content: bytes
    is_python: bool
    #: The folders that hold its submodules, if it is a package.
    folders: tuple[str, ...] | None = None


def digest_of(modules: dict[str, ModuleCode]) -> str:
    digest = hashlib.sha256()
    for name in sorted(modules):
        digest.update(name.encode() + hashlib.sha256(modules[name].content).digest())
    return digest.hexdigest()


def short_digest(text: str) -> str:
    """For a run's records."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def is_installed(path: str) -> bool:
    """In this environment, or in another one that is on the import path."""
    is_package = not {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts)
    return is_package or path.startswith(_STANDARD_LIBRARY)


def module_digest(name: str) -> str:
    """Covers an importable module and what it imports.

    Code that was edited after this process started may not be the code that the process holds,
    and that of `__main__` may be in no file. Its digest is then new each time: nothing is reused.
    """
    top = name.partition(".")[0]
    if top == "lmtl" or top in sys.stdlib_module_names:
        return _own_digest(name)
    source = _read(_locate(top, None), follow_installed=False)
    if source is not None and source.is_python:
        source = _read(_locate(name, None), follow_installed=False)
    if source is None:
        return uuid.uuid4().hex
    found = closure(name, source)
    local = [each.path for other, each in found.items() if each.is_python and not _is_ours(other)]
    started = psutil.Process().create_time()
    is_edited = any(Path(path).stat().st_mtime > started for path in local if path)
    return uuid.uuid4().hex if is_edited else digest_of(found)


def local_modules(name: str) -> dict[str, ModuleCode]:
    """The Python files that importing a module reads, less those of lmtl and installed packages."""
    found = closure("__main__", ModuleCode("", f"import {name}".encode(), True))
    return {other: each for other, each in found.items() if each.is_python and not _is_ours(other)}


@cache
def _own_digest(name: str) -> str:
    source = _own_code(name) if _is_ours(name) else None
    return digest_of(closure(name, source)) if source else name


def _is_ours(name: str) -> bool:
    return name.partition(".")[0] == "lmtl"


def closure(name: str, source: ModuleCode, folder: str | None = None) -> dict[str, ModuleCode]:
    """The module and all that it imports, directly or not, looking in `folder` first.

    With a `folder`, the working folder is searched too, last. Imports are followed through lmtl
    and uninstalled code. Any other installed package is only stamped, unless lmtl imports it:
    keys hold those libraries' versions.
    """
    found, waiting = {name: source}, [name]
    while waiting:
        current = waiting.pop()
        for imported in _imports(current, found[current]):
            top = imported.partition(".")[0]
            if imported in found or top in sys.stdlib_module_names:
                continue
            if _is_ours(imported):
                each = _own_code(imported)
            elif _is_ours(current) or (top in found and not found[top].is_python):
                continue
            else:
                each = _read(_locate(imported, folder), follow_installed=False)
            if each is not None:
                found[imported] = each
                waiting.append(imported)
    return found


@cache
def _own_code(name: str) -> ModuleCode | None:
    return _read(_locate(name, None), follow_installed=True)


def _locate(name: str, folder: str | None) -> ModuleSpec | None:
    """Where importing would find the module, without importing anything."""
    top, *rest = name.split(".")
    spec = PathFinder.find_spec(top, [folder, *sys.path]) if folder else None
    if spec is None and top.isidentifier() and top != "__main__":
        spec = importlib.util.find_spec(top)
    if spec is None and folder:  # a project's packages, for a file that lies inside one of them
        spec = PathFinder.find_spec(top, [str(Path.cwd())])
    for part in rest:
        if spec is None or spec.submodule_search_locations is None:
            return None
        spec = PathFinder.find_spec(part, _folders(spec))
    return spec


def _folders(spec: ModuleSpec) -> list[str]:
    # Iterating a namespace package's path would look it up again, on sys.path alone.
    locations = spec.submodule_search_locations
    return list(getattr(locations, "_path", locations) or ())


def _read(spec: ModuleSpec | None, *, follow_installed: bool) -> ModuleCode | None:
    if spec is None:
        return None
    folders = None if spec.submodule_search_locations is None else tuple(_folders(spec))
    is_local = not is_installed(spec.origin or (folders or [""])[0])
    if not spec.has_location or spec.origin is None:
        return ModuleCode("", b"", is_local, folders)
    path = Path(spec.origin)
    if not (is_local or follow_installed):
        return ModuleCode(spec.origin, str(path.stat().st_mtime_ns).encode(), False)
    if path.suffix == ".py":
        return ModuleCode(spec.origin, path.read_bytes(), True, folders)
    # Compiled modules reach each other by cimport, which cannot be read from outside.
    siblings = sorted(path.parent.glob(f"*{EXTENSION_SUFFIXES[-1]}"))
    return ModuleCode(spec.origin, b"".join(map(_file_digest, siblings)), False)


def _file_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def _imports(name: str, source: ModuleCode) -> Iterator[str]:
    """Each name that the module may import, parents first. Not all of them are modules."""
    package = name if source.folders is not None else name.rpartition(".")[0]
    for imported in import_statements(source.content) if source.is_python else ():
        if imported.startswith("."):
            try:
                imported = importlib.util.resolve_name(imported, package)
            except ImportError:
                continue
        parts = imported.split(".")
        yield from (".".join(parts[:length]) for length in range(1, len(parts) + 1))


@cache
def import_statements(text: bytes) -> list[str]:
    try:
        tree = ast.parse(text)
    except SyntaxError:
        return []  # importing it will say where
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (f"{node.module}." if node.module else "")
            names += [module + alias.name for alias in node.names]
        elif isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
            called = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
            if called in ("import_module", "__import__"):
                names.append(str(node.args[0].value))
    return names
