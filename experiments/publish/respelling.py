"""A run's records with the author's paths replaced, wherever they stand."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import msgspec

from lmtl.experiments.records import files as run_files
from lmtl.experiments.records.run import FRAME_COLUMNS, Run, RunInfo

_LABELS = ("dataset", "learner", "rival", "metric")


def respelled(run: Run, respellings: Mapping[str, str]) -> Run:
    if not respellings:
        return run
    longest_first = sorted(respellings, key=len, reverse=True)
    pattern = re.compile(rf"(?<![\w./~-])({'|'.join(map(re.escape, longest_first))})(?![\w-])")

    @cache
    def text(old: str) -> str:
        return pattern.sub(lambda found: respellings[found[0]], old)

    def within(value: Any) -> Any:
        if isinstance(value, dict):
            return {text(key): within(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(within, value))
        return text(value) if isinstance(value, str) else value

    frames = {
        name: (frame := getattr(run, name)).assign(
            **{column: frame[column].map(text) for column in _LABELS if column in frame}
        )
        for name in FRAME_COLUMNS
    }
    info = msgspec.convert(within(json.loads(run_files.encode(run.info))), RunInfo)
    return replace(run, info=info, structures=within(run.structures), **frames)
