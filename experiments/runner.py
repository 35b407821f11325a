"""From a request to a run's folder, and from a folder back to fresh tables and figures."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from lmtl.data_loaders.folders import cache_folder
from lmtl.errors import InputError
from lmtl.experiments.execute.cluster import DaskWorkers
from lmtl.experiments.execute.engine import Engine
from lmtl.experiments.execute.store import Store
from lmtl.experiments.execute.workers import LocalWorkers
from lmtl.experiments.records import files as run_files
from lmtl.experiments.records import provenance
from lmtl.experiments.records.export import write_exports
from lmtl.experiments.records.folder import RunFolder, read_run
from lmtl.experiments.records.run import Run, RunInfo
from lmtl.experiments.records.unfinished import PARTIAL, Unfinished, forget_unfinished, partial_run
from lmtl.experiments.render.files import write_renderings
from lmtl.experiments.reporter import Reporter
from lmtl.experiments.spec import params_file
from lmtl.experiments.spec.files import experiment_names
from lmtl.experiments.spec.request import Request
from lmtl.experiments.study.datasets import RowLoader
from lmtl.experiments.study.plan import Plan
from lmtl.experiments.study.study import Study
from lmtl.saving.migrations import RUN_FORMAT


@contextmanager
def start_engine(
    reporter: Reporter,
    *,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    store: Path | None = None,
) -> Iterator[Engine]:
    with closing(DaskWorkers(scheduler) if scheduler else LocalWorkers(n_jobs)) as workers:
        yield Engine(workers, Store(store or cache_folder() / "cells"), reporter, force)


def prepare(request: Request, reporter: Reporter) -> Study:
    study = Study.prepare(request.spec(), RowLoader(reporter, request.objects), request.objects)
    if not request.learners and request.experiment not in experiment_names():
        study.check_settings_are_used()
    return study


def run_request(request: Request, engine: Engine, out: Path | None, *, export: bool = False) -> Run:
    study = prepare(request, engine.reporter)
    given = params_file.read(Path(request.params), study, engine.reporter) if request.params else {}
    if given:
        study.spec.notes["params"] = (
            f"Parameters come from {Path(str(request.params)).name}. If they were tuned on the "
            "first split, other splits test on some of those rows, which can flatter them."
        )
    info = RunInfo(
        format_version=RUN_FORMAT,
        name=request.name,
        profile=request.profile,
        command=request.command,
        spec=study.spec,
        rows=study.row_infos,
        packages=provenance.packages(),
        hardware=provenance.hardware(),
    )
    if out is None:
        return Plan.make(study, info, engine, given).execute(engine)[0]
    with RunFolder.locked(out) as folder:
        folder.check_free()
        plan = Plan.make(study, info, engine, given, export=export)
        cells = [(*place, cell.key) for place, cell in plan.cells.items()]
        Unfinished(info, str(engine.store.folder), cells, plan.planted).leave_in(folder)
        try:
            run, outcomes = plan.execute(engine)
        except InputError:
            forget_unfinished(folder)  # a refused run cannot be resumed
            raise
        with folder.replacing(run.info) as staging:
            run_files.write_records(run, staging)
            if export:
                write_exports(study, outcomes, staging)
            write_renderings(run, staging)
            if kept := folder.keep_unless_repeated(run.info):
                engine.reporter.note(f"Moved the different run that was in {out} to {kept}.")
        forget_unfinished(folder)
    return run


def redraw(path: Path) -> tuple[Run, Path]:
    """Render a folder's records again. Returns the run and where its files are.

    An unfinished run is drawn from its stored cells, in a subfolder: the run may still be going,
    and an earlier finished one stays as it is.
    """
    if (partial := partial_run(RunFolder(path))) is not None:
        with RunFolder.locked(path / PARTIAL) as folder, folder.replacing(partial.info) as staging:
            run_files.write_records(partial, staging)
            write_renderings(partial, staging)
        return partial, path / PARTIAL
    run = read_run(path)
    with RunFolder.locked(path) as folder, folder.replacing(run.info) as staging:
        folder.copy_to(staging, [name for name in folder.files() if not name.startswith("figure")])
        write_renderings(run, staging)
    return run, path
