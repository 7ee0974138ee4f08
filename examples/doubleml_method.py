"""A plug-in method: DoubleML's interactive regression model, with linear learners."""

from typing import Any

import numpy as np
from doubleml import DoubleMLData, DoubleMLIRM
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import StratifiedKFold

from equipoise.study.plugins import Observed


def irm(data: Observed, rng: np.random.Generator, settings: dict[str, Any]) -> dict[str, float]:
    model = DoubleMLIRM(
        DoubleMLData.from_arrays(data.covariates, data.outcome, data.treatment),
        ml_g=LinearRegression(),
        ml_m=LogisticRegression(max_iter=1000),
        score="ATTE" if settings["estimand"] == "att" else "ATE",
        draw_sample_splitting=False,
    )
    # The folds come from the study's stream, so that the result can be reproduced.
    folds = StratifiedKFold(5, shuffle=True, random_state=int(rng.integers(2**31)))
    model.set_sample_splitting(list(folds.split(data.covariates, data.treatment)))
    model.fit()
    return {"estimate": model.coef[0], "se": model.se[0]}
