"""A small run of the three audits."""

import numpy as np
import pandas as pd
import pytest

from equipoise.audits.black_box import distinguish
from equipoise.audits.faults import FAULTS
from equipoise.privacy.learners import PRIVATE_LEARNERS
from equipoise.study.audit import chosen_checks, run_checks


@pytest.fixture(scope="module")
def audit():
    kinds = ("stability", "exact_loss", "black_box")
    checks = [check for kind in kinds for check in chosen_checks(kind, thorough=False)]
    return pd.DataFrame(run_checks(0, {"runs": 400, "tries": 120}, checks))


def test_no_real_learner_is_flagged_and_every_fault_is(audit):
    caught = audit.groupby("fault")["flagged"].any().to_dict()
    assert caught == {fault: fault != "none" for fault in FAULTS}
    assert audit.groupby("audit")["flagged"].any().all()
    singular = audit.query("audit == 'black_box' and fault == 'none' and case == 'singular'")
    assert set(singular["learner"]) == set(PRIVATE_LEARNERS)


def test_the_black_box_bound_is_just_below_a_known_epsilon(rng):
    outputs = rng.laplace(size=(2, 20_000, 1)) + np.array([0, 1.0])[:, None, None]
    assert 0.8 < distinguish(outputs, 0.0) <= 1.0
