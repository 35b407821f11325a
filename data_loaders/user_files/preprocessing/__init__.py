"""Raw inputs to features, by what the training rows show."""

from lmtl.data_loaders.user_files.preprocessing.own_units import OwnUnitsPreprocessor
from lmtl.data_loaders.user_files.preprocessing.table import TablePreprocessor

__all__ = ["OwnUnitsPreprocessor", "TablePreprocessor"]
