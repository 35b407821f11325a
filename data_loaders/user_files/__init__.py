"""Users' own data: frames, tables, svmlight and MATLAB cell arrays."""

from lmtl.data_loaders.user_files.first_file import read_task_data
from lmtl.data_loaders.user_files.formats.opening import Source
from lmtl.data_loaders.user_files.further_file import FileRows, read_rows
from lmtl.data_loaders.user_files.layout import FileLayout, Target
from lmtl.data_loaders.user_files.user_data import UserData

__all__ = ["FileLayout", "FileRows", "Source", "Target", "UserData", "read_rows", "read_task_data"]
