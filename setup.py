"""Compiles the Cython kernels and installs two top-level folders inside the lmtl package."""

import os
import sys
from multiprocessing import get_start_method
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

# Researchers have folders of these names, so ours must not be top-level packages.
NESTED = {"lmtl.experiments": "experiments", "lmtl.data_loaders": "data_loaders"}

# No contraction into fused multiply-adds: every CPU then rounds the same way.
FLAGS = (
    ["/O2"] if sys.platform == "win32" else ["-O3", "-ffp-contract=off", "-fno-math-errno", "-g0"]
)

# Cython's memoryview support, compiled once here and not again in each module.
SHARED = "lmtl.learners._cyutility"

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
}


def packages() -> list[str]:
    found = find_packages(include=["lmtl*"], exclude=[f"{name}*" for name in NESTED])
    for name, folder in NESTED.items():
        found += [name, *(f"{name}.{inner}" for inner in find_packages(folder))]
    return found


def extension(source: Path) -> Extension:
    return Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=[source.parent.as_posix()],
        extra_compile_args=FLAGS,
    )


if __name__ == "__main__":
    sources = sorted(Path("lmtl").rglob("*.pyx"))
    shared = Extension(SHARED, ["build/cython/_cyutility.c"], extra_compile_args=FLAGS)
    setup(
        packages=packages(),
        package_dir=NESTED,
        package_data={"": ["py.typed", "*.pyi", "*.tsv", "*.jinja", "specs/*.toml"]},
        include_package_data=False,
        ext_modules=cythonize(
            [shared, *map(extension, sources)],
            shared_utility_qualified_name=SHARED,
            nthreads=os.cpu_count() if get_start_method() == "fork" else 0,
            compiler_directives=DIRECTIVES,
            build_dir="build/cython",
        ),
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
