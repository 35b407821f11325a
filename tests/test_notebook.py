"""The example notebook runs as it is written."""

import nbformat
from nbclient import NotebookClient


def test_the_notebook_goes_from_a_frame_to_an_explanation(examples):
    notebook = nbformat.read("examples/clinics.ipynb", as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in code)
    NotebookClient(notebook, resources={"metadata": {"path": "examples"}}).execute()
    assert not [each for cell in code for each in cell.outputs if each.get("name") == "stderr"]
    _, verdict, tuned, updated, explained = (cell.outputs[-1].data for cell in code)
    assert "Sharing between tasks helps" in verdict["text/html"]
    assert "learner__alpha" in tuned["text/plain"]
    assert "New tasks: 'clinic 26'" in updated["text/plain"]
    assert "dose" in explained["text/html"]
