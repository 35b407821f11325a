"""From a run's options to a run's folder, and from a folder back to fresh tables and figures."""

from pathlib import Path

from lmtl.errors import InputError
from lmtl.experiments.execute.executor import Executor
from lmtl.experiments.execute.fits import run_fits
from lmtl.experiments.records import files as run_files
from lmtl.experiments.records import provenance
from lmtl.experiments.records.export import write_exports
from lmtl.experiments.records.folder import RunFolder, read_run
from lmtl.experiments.records.origin import read_origin
from lmtl.experiments.records.run import Run, RunInfo
from lmtl.experiments.records.unfinished import PARTIAL, forget_unfinished, partial_run
from lmtl.experiments.render.files import write_renderings
from lmtl.experiments.reporter import Reporter
from lmtl.experiments.restyle import with_edited_spec, with_spec
from lmtl.experiments.spec import params_file
from lmtl.experiments.spec.options import Options
from lmtl.experiments.study.datasets import DatasetLoader
from lmtl.experiments.study.files_read import noting_files
from lmtl.experiments.study.origin import origin_of, spec_files
from lmtl.experiments.study.study import Study
from lmtl.saving.migrations import RUN_FORMAT


def prepare(options: Options, reporter: Reporter) -> Study:
    study = Study.prepare(options.spec(), DatasetLoader(reporter, options.objects), options.objects)
    if not options.learners:
        study.check_settings_are_used(options.stated_settings())
    if all(dataset.has_own_test_rows for dataset in study.datasets.values()):
        study.spec.splits = options.splits_of_fixed_rows(study.spec)
    return study


def run_experiment(
    options: Options, executor: Executor, out: Path | None, *, export: bool = False
) -> Run:
    with noting_files() as read:
        study = prepare(options, executor.reporter)
    given = (
        params_file.read(Path(options.params), study, executor.reporter) if options.params else {}
    )
    if given:
        study.spec.notes["params"] = (
            f"Parameters come from {Path(str(options.params)).name}. If they were tuned on the "
            "first split, other splits test on some of those rows, which can flatter them."
        )
    info = RunInfo(
        format_version=RUN_FORMAT,
        name=options.name,
        profile=options.profile,
        command=options.command,
        spec=study.spec,
        datasets=study.infos,
        own_metrics=study.measuring.own,
        metric_digests=study.measuring.digests,
        packages=provenance.packages(),
        hardware=provenance.hardware(),
    )
    if out is None:
        return run_fits(study, info, executor, given)[0]
    origin = origin_of(options, spec_files(options), read, out)
    with RunFolder.locked(out) as folder:
        folder.check_free()
        try:
            run, outcomes = run_fits(study, info, executor, given, export=export, folder=folder)
        except InputError:
            forget_unfinished(folder)  # a refused run cannot be resumed
            raise
        with folder.replacing(run.info) as staging:
            run_files.write_records(run, staging)
            origin.write(staging)
            if export:
                write_exports(study, outcomes, staging)
            write_renderings(run, staging)
            if kept := folder.keep_unless_repeated(run.info):
                executor.reporter.note(f"Moved the different run that was in {out} to {kept}.")
        forget_unfinished(folder)
    return run


def redraw(
    path: Path, spec: Path | None = None, reporter: Reporter | None = None
) -> tuple[Run, Path]:
    """Render a folder's records again. Returns the run and where its files are.

    They are shown as `spec` says, or else as the run's own spec file now does.

    An unfinished run is drawn from its stored cells, in a subfolder: the run may still be going,
    and an earlier finished one stays as it is.
    """
    reporter = reporter or Reporter()
    if (partial := partial_run(RunFolder(path))) is not None:
        partial = partial if spec is None else with_spec(partial, spec, reporter)
        with RunFolder.locked(path / PARTIAL) as folder, folder.replacing(partial.info) as staging:
            run_files.write_records(partial, staging)
            write_renderings(partial, staging)
        return partial, path / PARTIAL
    run, origin = read_run(path), read_origin(path)
    if spec is not None:
        run = with_spec(run, spec, reporter)
    elif origin is not None:
        run, origin = with_edited_spec(run, origin, path, reporter)
    with RunFolder.locked(path) as folder, folder.replacing(run.info) as staging:
        redrawn = ("table", "figure", "ranks", "differences", "task_gains")
        folder.copy_to(staging, [name for name in folder.files() if not name.startswith(redrawn)])
        if origin is not None:
            origin.write(staging)
        write_renderings(run, staging)
    return run, path
