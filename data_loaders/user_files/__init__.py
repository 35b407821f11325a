"""Users' own files: tables, svmlight and MATLAB cell arrays."""

from lmtl.data_loaders.user_files.first_file import read_task_data
from lmtl.data_loaders.user_files.further_file import Rows, read_rows
from lmtl.data_loaders.user_files.layout import Layout, Target
from lmtl.data_loaders.user_files.user_data import UserData

__all__ = ["Layout", "Rows", "Target", "UserData", "read_rows", "read_task_data"]
