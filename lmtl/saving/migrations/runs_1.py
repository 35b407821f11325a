"""Run folders of format 1, which hold no row variances: their tests speak of their own rows."""

from typing import Any

#: The columns that stood beside a paper's learners.
_REFERENCES = ("trivial", "independent", "pooled", "last-value", "auto")


def upgrade(document: dict[str, Any]) -> None:
    spec = document["spec"]
    document["first_format"] = 1
    for dataset in document["rows"]:
        overlap = dataset.pop("overlap", 0.0)
        dataset["test_share"] = overlap / (1 + overlap)
        is_own = "file" in spec["datasets"][dataset["dataset"]]
        dataset["is_sample"] = overlap > 0 and (is_own or "sharing" in spec)
    for label, column in spec.get("learners", {}).items():
        if "source" in spec and label in _REFERENCES:
            column["reference"] = True
    for figure in spec.get("figures", ()) if "sharing" in spec else ():
        figure["optional"] = True
