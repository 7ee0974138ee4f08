"""With textbook settings, our estimates are those of the first paper's own package."""

import genriesz
import numpy as np
import pytest
from genriesz.utils import kfold_splits

from equipoise import estimate_effect

# Its squared loss is α², twice ours, so its penalty counts double.
GENERATORS = {
    "squared": (lambda: genriesz.SquaredGenerator(), 2),
    "calibrated": (lambda: genriesz.UKLGenerator(1.0, branch_fn=lambda x: int(x[0] == 1)), 1),
}


@pytest.mark.parametrize("folds", [1, 5])
@pytest.mark.parametrize("penalty", [0.01, 0.1])
@pytest.mark.parametrize("loss", GENERATORS)
def test_estimates_agree(rff_table, loss, penalty, folds):
    generator, factor = GENERATORS[loss]
    linear = genriesz.CallableBasis(lambda z: np.insert(np.atleast_2d(z), 0, 1.0, axis=1))
    theirs = genriesz.grr_ate(
        X=rff_table[["d", *range(80)]].to_numpy(),
        Y=rff_table["y"].to_numpy(),
        basis=genriesz.TreatmentInteractionBasis(base_basis=linear),
        generator=generator(),
        riesz_lam=penalty / factor,
        outcome_lam=0.01,
        cross_fit=folds > 1,
        tol=1e-13,
    )
    labels = np.empty(1200, dtype=int)
    for number, fold in enumerate(kfold_splits(1200, folds=5, random_state=0)):
        labels[fold.test] = number
    ours = estimate_effect(
        rff_table,
        "y",
        "d",
        loss=loss,
        penalty=penalty,
        folds=labels if folds > 1 else 1,
        base_weights="zero",
        standardize=False,
    )
    for name, estimate in ours.estimates["estimate"].items():
        assert estimate == pytest.approx(theirs.estimates[name].estimate, abs=1e-5), name
