"""CHECKING.md: what a reviewer needs to know to check a published run."""

from importlib.metadata import packages_distributions, version

from lmtl.experiments.execute.code_digests import import_statements
from lmtl.experiments.publish.sources import FOLDER, Sources
from lmtl.experiments.records.run import RunInfo
from lmtl.experiments.render.markdown import escape, table

INSTRUCTIONS = "CHECKING.md"


def instructions(info: RunInfo, sources: Sources) -> str:
    manifest = sources.manifest
    packages = ", ".join(f"{name} {v}" for name, v in (_imported(sources) | info.packages).items())
    blocks = [
        f"# Checking {escape(info.spec.title)}",
        "In this folder, this command fits the first splits again and fails if a score has moved:",
        "    lmtl check .",
    ]
    if manifest.has_code:
        blocks.append(f"**It runs the author's code**, which is in `{FOLDER}/`. Read that first.")
    if manifest.data and not manifest.has_data:
        rows = ([escape(f"{FOLDER}/{name}"), digest] for name, digest in manifest.data.items())
        blocks += ["The data is not included. Supply it first:", table(["File", "SHA-256"], rows)]
    if info.command:
        start = f"{FOLDER}/{manifest.working_folder}".removesuffix("/.")
        blocks += [f"To run it all again, with tuning, in {escape(start)}/:", f"    {info.command}"]
    return "\n\n".join([*blocks, f"It was run with {escape(packages)}."]) + "\n"


def _imported(sources: Sources) -> dict[str, str]:
    """The installed packages that the code imports, and their versions."""
    code = [content for name, content in sources.contents.items() if name.endswith(".py")]
    modules = {name.partition(".")[0] for text in code for name in import_statements(text)}
    providers = packages_distributions() if modules else {}
    return {name: version(name) for each in sorted(modules) for name in providers.get(each, ())}
