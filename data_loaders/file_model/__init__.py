"""A model that learns from users' files and predicts for them, in their own names and labels."""

from lmtl.data_loaders.file_model.model import FileModel

__all__ = ["FileModel"]
