"""In model format 1, a file's layout kept no spellings, and text was split at all but letters."""

from lmtl.saving.encoding import Saved


def upgrade(saved: Saved) -> None:
    if saved.name == "files.Layout":
        saved.state |= {"number_styles": {}, "categories": {}, "idle": {}, "tokens": "letters"}
        saved.state["weight"] = None
        saved.state |= {"columns": (), "header": None, "optional": (), "task_from": None}
        saved.state |= {"dates": {}, "lags": None}
    elif saved.name == "extras":
        match saved.state:
            case {
                "layout": Saved("files.Layout", layout),
                "preprocessor": Saved("files.TablePreprocessor", {"categories_": categories}),
            }:
                names = [name for name, role in layout["features"].items() if role == "category"]
                for name, values in zip(names, categories, strict=True):
                    layout["categories"][name] = tuple(filter(None, values))
