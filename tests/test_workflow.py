"""Whole runs: their tables, figures and page, with users' designs and methods among them."""

import io
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from studies import CONFIG, Study

HOSTILE = r"<script>alert(1)</script> $x^$ 5% \input{a}"
SCENARIOS = f"""
  own_design:
    description: '{HOSTILE}'
    study: balance
    design: mine:draw
    n: 100
    loss: entropy
    penalty: 0
    parameters: {{gap: [0, 9], label: ['=1+1 <i>']}}
    population: false
    replications: 6
    methods: {{flaky: "mine:flaky"}}
  own_rule:
    extends: rules
    learners: []
    methods: {{oracle: "mine:oracle"}}
  rff:
    extends: effects
    estimator: rw
    n: [100, 150, 200, 250]
  unsteady:
    extends: rules
    design: mine:unsteady
    covariate_bounds: {{default: [-4, 4]}}
    outcome_bounds: [-9, 9]
    epsilon: 1
    delta: [1e-5, 1e-3]
    parameters: {{gap: [0, 1]}}
    replications: 8
  twins:
    extends: rules
    design: twins
    covariate_bounds: {{default: [0, 100]}}
    learners: [per_arm]
"""
PLUGINS = """
import numpy as np

def draw(n, rng, settings):
    treatment = rng.random(n) < 0.5
    x = rng.normal(size=n) + settings["gap"] * treatment
    outcome = x + 2 * treatment + rng.normal(size=n)
    return dict(covariates=x[:, None], treatment=treatment, outcome=outcome, mu0=x, mu1=x + 2)

def unsteady(n, rng, settings):
    return draw(n, rng, settings) if rng.random() < 0.7 else 1 / 0

def flaky(data, rng, settings):
    if rng.random() < 0.5:
        raise ValueError("=HYPERLINK(<b>)")
    return {"estimate": 2.5, "se": 1.0, "weights": np.full(len(data.outcome), 2.0)}

def oracle(data, rng, settings):
    return lambda x: x[:, :4] @ [4, -4, 2, 4]
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    made = Study(tmp_path_factory.mktemp("a study"), CONFIG + SCENARIOS)
    made.write("mine.py", PLUGINS)
    made.environment.pop("EQUIPOISE_DATA", None)
    made.output = made.run("all", "export")
    made.rows = pd.read_parquet(made.folder / "results/replications.parquet")
    return made


def test_summaries_are_those_of_the_exported_rows(study):
    chosen = "scenario == 'effects' and scheme == 'regressor' and penalty == 0.1"
    errors = study.rows.query(f"{chosen} and estimator == 'rw'")["error"]
    found = study.table("balance").query(f"{chosen} and estimator == 'rw'").set_index("measure")
    rmse = np.sqrt(np.mean(errors**2))
    assert found.loc["rmse", "value"] == pytest.approx(rmse, rel=1e-3)
    assert found.loc["rmse", "mcse"] == pytest.approx((errors**2).std() / 4 / rmse, rel=0.05)
    assert found.loc["bias", "value"] == pytest.approx(errors.mean(), rel=1e-3)


def test_failures_are_counted_and_never_dropped(study):
    table = study.table("balance").query("scenario == 'own_design' and measure == 'rmse'")
    disjoint = table[table["variant"].str.contains("gap=9")].query("estimator == 'rw'")
    assert len(disjoint) == 3
    assert (disjoint["failed"] == 6).all() and disjoint["value"].isna().all()
    flaky = table.query("scheme == 'flaky'")
    assert (flaky["value"] == 0.5).all() and flaky["conditional"].all()
    assert flaky["failed"].between(1, 5).all()
    assert "ValueError: =HYPERLINK(<b>)" in set(study.table("balance_failures")["message"])


def test_a_generators_failures_are_counted_in_the_privacy_study_too(study):
    assert study.table("privacy").query("scenario == 'unsteady'")["failed"].between(1, 7).all()


def test_plug_ins_are_compared_in_pairs(study):
    chosen = "scheme == 'regressor' and estimator == 'rw' and variant.str.contains('gap=0')"
    table = study.table("balance_differences").fillna({"variant": ""}).query(chosen)
    rows = study.rows[study.rows["variant"].str.contains("gap=0")]
    succeeded = rows.query("scheme == 'flaky' and status == 'ok'")["replication"]
    errors = rows.query(chosen).set_index("replication").loc[succeeded, "error"]
    (found,) = table.query("minus == 'flaky'")["value"]
    assert found == pytest.approx(np.sqrt(np.mean(errors**2)) - 0.5, rel=1e-3)


def test_the_rule_that_sets_epsilon90s_target_is_scored_even_if_not_listed(study):
    table = study.table("privacy").query("learner == 'nonprivate' and measure == 'accuracy'")
    accuracy = table.set_index("scenario")["value"]
    assert accuracy["own_rule"] == accuracy["rules"]


def test_a_plug_in_rule_is_scored_on_the_same_test_samples(study):
    accuracy = study.table("privacy").query("measure == 'accuracy'")
    assert set(accuracy.query("learner == 'oracle'")["value"]) == {1}
    assert (
        accuracy.query("learner == 'treat_all' and scenario != 'unsteady'")["value"].nunique() == 1
    )


def test_the_page_is_self_contained_and_escapes_text(study):
    page = study.read("results/report.html")
    assert "&lt;script&gt;" in page
    assert not re.search(r"<script|<i>|<link|HYPERLINK\(<b>", page)
    assert {source[:11] for source in re.findall(r'src="([^"]*)', page)} == {"data:image/"}
    assert all(f'id="scenario-{name}"' in page for name in ("effects", "own_design", "own_rule"))
    assert r"5\% \textbackslash{}input\{a\}" in study.read("results/tables/rmse.tex")


def test_a_replication_can_be_replayed_by_number(study):
    replayed = pd.read_csv(io.StringIO(study.python("equipoise", "replay", "rules", "3")))
    stored = study.rows.query("scenario == 'rules' and replication == 3")
    np.testing.assert_allclose(replayed["accuracy"], stored["accuracy"], rtol=1e-12)


def test_without_twins_the_rest_runs_and_asking_for_it_fails(study):
    message = "Twins was not run"
    assert message in study.output and message in study.read("results/report.html")
    assert "twins" not in set(study.table("privacy")["scenario"])
    assert message in study.run("twins", succeeds=False)


def test_a_mistake_gets_no_traceback(study):
    study.write("bad.yaml", "scenarios: {mine: {extends: effects, penalty: -1}}")
    output = study.run("--configfile", "bad.yaml", succeeds=False)
    assert "scenario 'mine': penalty: should be" in output
    assert "Traceback" not in output


def test_the_doubleml_example_is_scored_in_a_folder_of_its_own(study):
    before = study.read("results/tables/balance.csv")
    study.write(
        "dml.yaml",
        "scenarios: {dml: {extends: effects, design: linear, n: 2000, penalty: 0,"
        " methods: {doubleml: 'examples.doubleml_method:irm'}}}",
    )
    study.run("dml", "--configfile", "dml.yaml")
    table = pd.read_csv(study.folder / "results/dml/scenarios/dml/balance.csv")
    (row,) = table.query("scheme == 'doubleml' and measure == 'rmse'").itertuples()
    assert row.failed == 0 and 0 < row.value < 0.2
    assert study.read("results/tables/balance.csv") == before


def test_no_old_number_or_figure_outlives_its_data_or_scenario(study, tmp_path, benchmark_data):
    later = Study(tmp_path, CONFIG + SCENARIOS)
    later.write("mine.py", PLUGINS)
    shutil.copytree(study.folder / "results", tmp_path / "results")
    later.environment["EQUIPOISE_DATA"] = str(benchmark_data)
    later.run("privacy", "own_rule")
    values = later.table("privacy").query("scenario == 'twins' and measure == 'value'")
    assert values.set_index("learner").loc["best_possible", "value"] == pytest.approx(0.882, 0.02)
    drawn = (tmp_path / "figures/scenarios/twins.png").read_bytes()

    (tmp_path / "figures/scenarios/mine.png").write_bytes(b"a user's picture")
    del later.environment["EQUIPOISE_DATA"]
    later.edit("config/config.yaml", "audit:", "run: [rules, twins]\naudit:")
    later.run("privacy")
    assert set(later.table("privacy")["scenario"]) == {"rules"}
    assert (tmp_path / "figures/scenarios/twins.png").read_bytes() != drawn
    assert not (tmp_path / "figures/scenarios/own_rule.png").exists()
    assert not (tmp_path / "results/scenarios/own_rule").exists()
    assert (tmp_path / "figures/scenarios/mine.png").exists()
