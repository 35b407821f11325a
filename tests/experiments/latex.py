"""Compiles LaTeX, and gives its log."""

import shutil
import subprocess
from pathlib import Path

import pytest

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")

_TWO_COLUMNS = r"""\documentclass[twocolumn]{article}
\usepackage[margin=0.875in, columnsep=0.25in]{geometry}
\usepackage{booktabs, graphicx}
\begin{document}Text.
"""


def compile_latex(source, folder="."):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", source]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    return done.stdout


def compile_paper(body):
    Path("paper.tex").write_text(_TWO_COLUMNS + body + r"\end{document}")
    return compile_latex("paper.tex")
