"""The words that matter most in each text column."""

import numpy as np
import pandas as pd

from lmtl.experiments.explanation.nudges import nudge
from lmtl.experiments.explanation.subject import Subject

_MOST_TRIED, _MOST_LISTED = 2000, 200


def top_words(subject: Subject) -> pd.DataFrame:
    """Under their features. `effect` is what a word adds in the rows that have it, on average."""
    tables = []
    for column in subject.columns:
        if column.kind == "text":
            names = subject.terms.term[column.features].dropna()
            found = nudge(subject, names.index.to_numpy(), _MOST_TRIED, to_zero=True)
            # A word that moves all its rows one way counts double.
            sizes = found.square + np.mean(found.mean**2, axis=1)
            best = np.argsort(-sizes * found.share, kind="stable")[:_MOST_LISTED]
            features = found.features[best]
            table = pd.DataFrame(
                {
                    "feature": features,
                    "column": column.name,
                    "word": names[features].array,
                    "share_of_rows": found.share[best],
                    "typical_change": np.sqrt(found.square[best]),
                }
            )
            tables.append(subject.by_output(table, effect=found.mean[best]).set_index("feature"))
    return pd.concat(tables) if tables else pd.DataFrame()
