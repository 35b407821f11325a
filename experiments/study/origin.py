"""Collects a run's origin while its study is prepared."""

from pathlib import Path

from lmtl.experiments.records.origin import Origin, absolute, sha256_of
from lmtl.experiments.spec import files
from lmtl.experiments.spec.options import Options
from lmtl.experiments.study.files_read import FilesRead


def spec_files(options: Options) -> dict[Path, bytes]:
    """Those of the user's, by the paths that name them."""
    found = files.own_files(files.find_spec(options.experiment)) if options.experiment else {}
    return found | {Path(name): Path(name).read_bytes() for name in [options.params] if name}


def origin_of(options: Options, specs: dict[Path, bytes], read: FilesRead, out: Path) -> Origin:
    return Origin(
        working_folder=str(Path.cwd()),
        run_folder=str(out.resolve()),
        options=options.record(),
        specs={str(absolute(path)): content for path, content in specs.items()},
        code=read.code,
        import_folders=list(read.import_folders),
        data={str(path): sha256_of(path) for path in read.data},
    )
