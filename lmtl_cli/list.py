from collections.abc import Iterator

import click

from lmtl.errors import unknown_name
lazy from lmtl.data_loaders.catalog import DATASETS
lazy from lmtl.experiments.spec import files as spec_files
lazy from lmtl.registry import LEARNERS, installed_learners

type Listing = Iterator[tuple[str, ...]]


def _learners() -> Listing:
    for name, entry in LEARNERS.items():
        problems = "both" if len(entry.problems) == 2 else entry.problems[0]
        yield name, entry.family, problems, entry.summary
    for name, entry_point in installed_learners().items():
        yield name, "installed", "", entry_point.value


def _datasets() -> Listing:
    for name, dataset in DATASETS.items():
        yield name, dataset.summary + (" (substitute)" if dataset.substitute else "")


def _experiments() -> Listing:
    for name in spec_files.experiment_names():
        document = spec_files.read_document(spec_files.find_spec(name))
        profiles = ", ".join(spec_files.profile_names(document))
        yield name, profiles, document["title"].partition(": ")[2]


_LISTINGS = {
    "learners": (_learners, ("Learner", "Family", "Learns", "")),
    "datasets": (_datasets, ("Dataset", "")),
    "experiments": (_experiments, ("Experiment", "Profiles", "")),
}


@click.command("list")
@click.argument("kind", required=False, metavar="[learners|datasets|experiments]")
def list_names(kind: str | None) -> None:
    """Show the learners, datasets and experiments."""
    if kind is not None and kind not in _LISTINGS:
        raise unknown_name("list", kind, _LISTINGS)
    blocks = []
    for listing, header in [_LISTINGS[kind]] if kind else _LISTINGS.values():
        rows = [header, *listing()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
        blocks.append("\n".join([click.style(lines[0], bold=True), *lines[1:]]))
    click.echo("\n\n".join(blocks))
