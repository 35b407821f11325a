"""The documented import of `FileModel`."""

from lmtl.data_loaders.file_model import FileModel

__all__ = ["FileModel"]
