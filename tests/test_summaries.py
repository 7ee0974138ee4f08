"""Monte Carlo errors, ε90, verdicts and escaping."""

import numpy as np
import pandas as pd
import pytest

from equipoise.files import csv_text, write_text
from equipoise.report import montecarlo
from equipoise.report.epsilon90 import crossing
from equipoise.report.evidence import (
    INCONCLUSIVE,
    NOT_REPRODUCED,
    REPRODUCED,
    Evidence,
    Measured,
    less,
)
from equipoise.report.typeset import Table, latex, markdown, with_error


@pytest.mark.parametrize("name", ["mean", "rms", "deviation", "proportion"])
def test_a_monte_carlo_error_is_the_spread_over_repeated_studies(rng, name):
    values = rng.normal(0.3, 1, (4000, 200))
    values = 1.0 * (values > 0) if name == "proportion" else values
    values[:, :50] = np.nan
    found = getattr(montecarlo, name)(values)
    truth = {"mean": 0.3, "rms": np.hypot(0.3, 1), "deviation": 1, "proportion": 0.618}[name]
    assert found.value.mean() == pytest.approx(truth, abs=0.005)
    assert found.mcse.mean() == pytest.approx(found.value.std(), rel=0.04)


def test_a_paired_difference_uses_the_replications_where_both_succeeded(rng):
    first = rng.normal(size=(4000, 200))
    second = first + rng.normal(0, 0.3, first.shape)
    first[:, 0], second[:, 1] = np.nan, np.nan
    found = montecarlo.mean(np.subtract(*montecarlo.paired(first, second, montecarlo.rms)))
    one, other = (np.sqrt(np.mean(errors[:, 2:] ** 2, axis=1)) for errors in (first, second))
    np.testing.assert_allclose(found.value, one - other, atol=1e-12)
    assert found.mcse.mean() == pytest.approx(found.value.std(), rel=0.04)


def test_epsilon90_is_the_first_crossing_in_log_epsilon():
    curves = np.array([[0.5, 0.85, 0.95], [0.95, 0.5, 0.99], [0.5, 0.6, 0.7]]).T
    found = crossing(np.array([0.1, 1, 100]), curves, np.full(3, 0.9))
    np.testing.assert_allclose(found, [10, 0.1, np.inf])


@pytest.mark.parametrize(
    ("shift", "failures", "verdict"),
    [(1, 5, REPRODUCED), (-1, 0, NOT_REPRODUCED), (0.01, 0, INCONCLUSIVE), (1, 6, INCONCLUSIVE)],
)
def test_a_verdict_follows_the_paired_interval(shift, failures, verdict):
    first = np.tile([-1.0, 1.0], 50)
    first[:failures] = np.nan
    comparison = less(Measured("a", first), Measured("b", np.full(100, shift)))
    assert Evidence([comparison]).verdict == verdict


def test_a_value_is_shown_to_its_errors_digits():
    assert with_error(0.012345, 0.00067) == "0.01235 (0.00067)"
    assert with_error(0.822, 0.00067) == "0.8220 (0.0007)"
    assert (with_error(0, 0), with_error(np.nan, np.nan)) == ("0", "–")


def test_text_stays_text():
    table = Table("a_b", "", ["x"], [[r"\input{x} 5% <b>|"]], 1)
    assert r"\textbackslash{}input\{x\} 5\% $<$b$>$$|$" in latex([table])
    assert r"\\input{x} 5% \<b\>\|" in markdown([table])
    cells = pd.DataFrame({"=a": ["=1", "+cmd", "-2.5", "@x", " -1+1"]})
    assert csv_text(cells).splitlines() == ["'=a", "'=1", "'+cmd", "-2.5", "'@x", "' -1+1"]
    for cell in ("\u00a0=1", "\x0b@x", "\tx"):
        assert csv_text(pd.DataFrame({"a": [cell]})) == f"a\n'{cell}\n"


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    write_text(tmp_path / "a.txt", "old")
    with pytest.raises(UnicodeError):
        write_text(tmp_path / "a.txt", "new \ud800")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
