import re
from pathlib import Path

import pandas as pd
import pytest

from lmtl import InputError
from lmtl.experiments import run
from lmtl.experiments.publish.publish import publish_runs
from tests.experiments.samples import write

SPEC = """
splits = 4
rows = ["synthetic-groups"]
columns = ["pooled", "independent", "other"]
tuning.when = "never"
datasets.synthetic-groups.train_size = 18
learners.other = {{ name = "independent", params.alpha = 1e9, published_as = "independent" }}
tables = [
    {{ metrics = ["error"], published.synthetic-groups = {{ pooled = 0.9, independent = {} }} }},
    {{ metrics = ["seconds"], published.synthetic-groups.pooled = 1 }},
]
claims = [{{ text = "Apart", metrics = ["error"], learner = "independent", rivals = ["pooled"] }}]

[profiles.inferred.learners]
independent.found.chosen_on = ["synthetic-groups"]
pooled.found = {{ tried = 7, varied = "alpha" }}
"""


def test_the_lists_and_pages_count_each_published_score_once(workspace):
    spec = write(Path("small.toml"), SPEC.format(0.0))
    scores = (
        run(spec, n_jobs=1).scores.query("metric == 'error'").groupby("learner")["value"].mean()
    )
    write(spec, SPEC.format(scores["independent"]))
    for profile in ("paper", "inferred"):
        run(spec, profile=profile, n_jobs=1, out=profile)
    publish_runs([Path("paper"), Path("inferred")], Path("results"))

    cells = pd.read_csv("results/cells.csv").query("profile == 'paper'").set_index("learner")
    assert cells["verdict"].to_dict() == {"pooled": "differs", "independent": "matches"}
    assert cells.loc["pooled", "mean"] == pytest.approx(scores["pooled"], abs=1e-5)
    claims = pd.read_csv("results/claims.csv")
    assert claims[["decision", "wins", "losses"]].to_numpy().tolist() == [["holds", 4, 0]] * 2
    lead = scores["pooled"] - scores["independent"]
    assert claims["difference"][0] == pytest.approx(lead, abs=1e-5)
    front = Path("results/README.md").read_text()
    assert "**1 of 2** published" in front
    # It is a user's own spec, and none of the documents'.
    pages = front + Path("results/cells.md").read_text().partition("##")[0]
    assert not re.search(r"(?<!-)\b(ours|documents|authors)\b", pages)
    assert "0 of the 1 that no setting was chosen on" in front
    assert "| Apart |  | holds 1 | holds 1 |" in front
    assert "About 7 settings: alpha" in Path("results/cells.md").read_text()
    page = Path("results/tables/small.md").read_text()
    assert page.count("differs (lower)") == 2
    assert page.count("Mean ± standard deviation") == 1

    Path("results/cells.csv").write_text("my own notes")
    with pytest.raises(InputError, match="not written by lmtl"):
        publish_runs([Path("paper")], Path("results"))
