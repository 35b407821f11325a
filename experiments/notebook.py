"""A run as a notebook shows it."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from lmtl.experiments.records.run import Run
from lmtl.experiments.render.files import write_renderings


class ShownRun(Run):
    def _repr_html_(self) -> str:
        """report.html, with its styles kept from the rest of the notebook."""
        with TemporaryDirectory() as folder:
            write_renderings(self, Path(folder))
            page = Path(folder, "report.html").read_text(encoding="utf-8")
        style, body = re.findall(r"<style>(.*?)</style>.*?<body>(.*)</body>", page, re.DOTALL)[0]
        style = re.sub(r"(?m)^body\b", "&", style)
        return f'<style>.lmtl-run {{{style}}}</style><div class="lmtl-run">{body}</div>'
