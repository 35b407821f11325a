"""Writes made-up data to try lmtl on: 25 clinics of 40 patients, and 5 more for an update."""

import numpy as np
import pandas as pd


def clinics(n_clinics: int = 30, n_patients: int = 40) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    clinic = np.repeat(np.arange(n_clinics), n_patients)
    measures = rng.normal(size=(len(clinic), 4))
    effects = np.array([-1.0, 0.8, -0.5, 0.0]) + 0.25 * rng.normal(size=(n_clinics, 4))
    therapy = rng.choice(["rest", "exercise", "surgery"], len(clinic))
    chance = np.sum(measures * effects[clinic], axis=1) + (therapy == "exercise")
    return pd.DataFrame(
        {
            "clinic": [f"clinic {number + 1}" for number in clinic],
            "age": (55 + 12 * measures[:, 0]).round().astype(int),
            "dose": (20 + 4 * measures[:, 1]).round(1),
            "pressure": (130 + 15 * measures[:, 2]).round().astype(int),
            "height": (1.7 + 0.1 * measures[:, 3]).round(2),
            "therapy": therapy,
            "recovered": np.where(chance > rng.logistic(size=len(clinic)), "yes", "no"),
        }
    )


if __name__ == "__main__":
    patients = clinics()
    patients[:1000].to_csv("clinics.csv", index=False)
    patients[1000:].to_csv("new-clinics.csv", index=False)
