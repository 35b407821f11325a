import click

from lmtl.errors import InputError
lazy from lmtl.data_loaders import fetching
lazy from lmtl.data_loaders.catalog import DATASETS, find_dataset
lazy from lmtl_cli.console import reporting


@click.command()
@click.argument("names", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every dataset but the very large one.")
def fetch(names: tuple[str, ...], everything: bool) -> None:
    """Download datasets and check their checksums.

    They are kept in LMTL_DATA (default: your cache folder). If LMTL_MIRROR names a folder or a
    URL, it is the only source tried.
    """
    if everything:
        names += tuple(name for name, each in DATASETS.items() if each.in_all and each.files)
    if not names or "all" in names:
        raise InputError("name a dataset, or pass --all; `lmtl list datasets` shows them")
    datasets = {name: find_dataset(name) for name in names}
    unavailable = []
    for name, dataset in datasets.items():
        try:
            with reporting() as reporter:
                files = fetching.fetch(name, reporter.download)
        except fetching.DataUnavailable as error:
            unavailable.append((name, error))
            continue
        where = f"{len(files)} checked in {files[0].path.parent}" if files else "needs no download"
        click.echo(f"{name}: {where}. Credit: {dataset.credit}.")
        for file in files:
            if file.differs_from_publisher:
                click.echo(
                    f"{file.file} is the mirror's repack; it differs from the publisher's", err=True
                )
    if unavailable:
        others = ", ".join(name for name, _ in unavailable[1:])
        raise InputError(f"{unavailable[0][1]}{others and f' (also unavailable: {others})'}")
