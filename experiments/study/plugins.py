"""A user's Python file, read once with the local modules that it imports.

Every process runs this snapshot, so the code that ran is the code in a cell's key: a worker
needs no shared disk, and neither an edit during the run nor a stale .pyc can slip in.
"""

import hashlib
import importlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from lmtl.errors import InputError
from lmtl.experiments.evaluate.failures import describe_failure
from lmtl.experiments.execute.code_digests import ModuleCode, closure, digest_of


@dataclass(frozen=True)
class Plugin:
    entry: str
    modules: dict[str, ModuleCode]
    digest: str

    @classmethod
    def read(cls, path: Path) -> Plugin:
        try:
            source = ModuleCode(str(path.resolve()), path.read_bytes(), True)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        entry = "_lmtl_plugin_" + hashlib.sha256(path.name.encode()).hexdigest()[:8]

        def snapshot() -> Plugin:
            _IMPORTER.reset()
            importlib.invalidate_caches()
            found = closure(entry, source, str(path.resolve().parent))
            local = {n: s for n, s in found.items() if s.is_python and n.split(".")[0] != "lmtl"}
            return cls(entry, local, digest_of(found))

        # Running the file may extend sys.path, and so bring more of its imports into view.
        snapshot().load()
        return snapshot()

    def load(self) -> ModuleType:
        _IMPORTER.serve(self)
        try:
            return importlib.import_module(self.entry)
        except (Exception, SystemExit) as error:
            path = self.modules[self.entry].path
            raise InputError(f"cannot import {path}: {describe_failure(error)}") from error

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Serves this one for a while, in the midst of another's work."""
        earlier = _IMPORTER.plugin
        _IMPORTER.serve(self)
        try:
            yield
        finally:
            _IMPORTER.serve(earlier or self)


class _SnapshotImporter(MetaPathFinder, Loader):
    """Serves one plugin's modules at a time, since two plugins may each have a helper.py."""

    def __init__(self) -> None:
        self.plugin: Plugin | None = None
        #: The modules of the others, by digest, so that taking turns runs no file again.
        self._shelved: dict[str, dict[str, ModuleType]] = {}

    def serve(self, plugin: Plugin) -> None:
        if self.plugin is not None and self.plugin.digest == plugin.digest:
            return
        if self.plugin is not None:
            self._shelved[self.plugin.digest] = self._take_modules()
        self.plugin = plugin
        self._take_modules()
        sys.modules.update(self._shelved.pop(plugin.digest, {}))
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)
        # For compiled helpers, which a snapshot cannot hold.
        if (folder := str(Path(plugin.modules[plugin.entry].path).parent)) not in sys.path:
            sys.path.append(folder)

    def reset(self) -> None:
        self._take_modules()
        self._shelved.clear()
        self.plugin = None

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if self.plugin is None or (source := self.plugin.modules.get(fullname)) is None:
            return None
        spec = ModuleSpec(fullname, self, origin=source.path)
        spec.has_location = bool(source.path)
        if source.folders is not None:
            spec.submodule_search_locations = list(source.folders)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        assert self.plugin is not None
        source = self.plugin.modules[module.__name__]
        exec(compile(source.content, source.path, "exec", dont_inherit=True), vars(module))

    def _take_modules(self) -> dict[str, ModuleType]:
        names = self.plugin.modules if self.plugin else ()
        return {name: sys.modules.pop(name) for name in names if name in sys.modules}


_IMPORTER = _SnapshotImporter()
