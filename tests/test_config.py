"""Layering, inheritance, sweeps, and the messages for mistakes."""

from pathlib import Path

import pytest

from equipoise import InputError
from equipoise.study.plan import make_plan

ROOT = Path(__file__).parent.parent


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def make(scenario, top="", name="mine"):
        Path("my.yaml").write_text(f"{top}\nscenarios:\n  {name}: {{{scenario}}}\n")
        return make_plan(ROOT, [Path("my.yaml")], {})

    return make


def test_a_scenario_is_its_differences_and_lists_are_swept(plan):
    made = plan("extends: rff_shifted, n: [600, 300], noise_sd: [1e-1, 1]")
    (scenario,) = made.scenarios
    cells = [(cell["n"], cell["noise_sd"], cell["effect_shift"]) for cell in scenario.cells]
    assert cells == [(300, 0.1, 1), (300, 1, 1), (600, 0.1, 1), (600, 1, 1)]
    assert (made.tables, made.figures) == ("results/my/tables", "results/my/figures")


def test_spelling_order_and_execution_do_not_change_the_hash(plan):
    first = plan("extends: rff, penalty: [1e-3, 1], noise_sd: 1, n: 1e3")
    same = plan("n: 1000, noise_sd: 1.0, penalty: [1.0, '0.001', 1], extends: rff, threads: 2")
    other = plan("extends: rff, penalty: [1e-3, 1], noise_sd: 2, n: 1e3")
    assert first.scenarios[0].folder == same.scenarios[0].folder != other.scenarios[0].folder


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("extends: rff, penalti: 1", "penalti: unknown key; did you mean 'penalty'"),
        ("extends: rff, penalty: -1", "penalty: should be a number of at least 0"),
        ("extends: rff, scheme: regresor", "scheme: .*did you mean 'regressor'"),
        ("extends: rf", "extends: .*did you mean 'rff'"),
        ("extends: mine", "is a loop"),
        ("extends: rff, epsilon: 1", "epsilon: the balance study has no such key"),
        ("extends: rff, n: true", "n: should be a number"),
        ("extends: rff, base_weights: zero", "every weight to 0"),
        ("extends: rff, design: nowhere:draw", "cannot load nowhere:draw"),
        ("extends: rff, outcome_model: os:getpid", "outcome_model: .*fit and predict"),
        ("extends: linear, epsilon: [1, 0]", "epsilon: should be greater than 0"),
        ("extends: linear, delta: 1", "delta: should be less than 1"),
        ("extends: linear, learners: dp2erm/entrpy", "did you mean 'entropy'"),
        ("extends: linear, settings: {penalty: 0}", "settings: penalty must be"),
        ("extends: registry, outcome_bounds: null", "outcome_bounds"),
        ("extends: kang_schafer, effect: 1 +", "effect: in '1 \\+'"),
        ("extends: kang_schafer, effect: z9", "effect: .*unknown name 'z9'"),
        ("extends: kang_schafer, effect: z1.__class__", "effect: .*only"),
        ("extends: kang_schafer, effect: open(1)", "effect: .*unknown function 'open'"),
        ("extends: kang_schafer, effect: 9**9**9**9", "effect: .*infinite"),
        ("extends: kang_schafer, propensity: z1", "propensity: it leaves"),
        ("extends: kang_schafer, correlation: -0.9", "correlation: no joint"),
    ],
)
def test_a_mistake_names_the_scenario_the_key_and_the_fix(plan, scenario, message):
    with pytest.raises(InputError, match=f"^scenario 'mine': .*{message}") as caught:
        plan(scenario)
    assert "\n" not in str(caught.value)
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("top", "name", "message"),
    [
        ("sede: 1", "mine", "did you mean 'seed'"),
        ("seed: 1\nseed: 2", "mine", "line 2: .*duplicate key"),
        ("", "../up", "not safe in a path"),
        ("", "a b", "not safe in a path"),
        ("", "all", "taken by the workflow"),
        ("name: tables", "mine", "taken by the workflow"),
        ("run: [min]", "mine", "did you mean 'mine'"),
    ],
)
def test_a_mistake_outside_a_scenario(plan, top, name, message):
    with pytest.raises(InputError, match=message):
        plan("extends: rff", top, name)


def test_a_study_past_its_size_is_refused_until_that_is_raised(plan):
    huge = "extends: rff, n: 1000000, replications: 10000"
    with pytest.raises(InputError, match="raise max_size"):
        plan(huge)
    assert len(plan(huge, "max_size: 1e12").scenarios[0].chunks) == 100


def test_a_file_that_only_removes_a_scenario_runs_the_rest(plan):
    Path("fewer.yaml").write_text("scenarios: {registry: null}")
    names = {each.name for each in make_plan(ROOT, [Path("fewer.yaml")], {}).scenarios}
    assert "rff" in names and "registry" not in names


def test_a_plug_in_is_hashed_where_it_is_defined(plan):
    Path("front.py").write_text("from back import method\n")
    folders = set()
    for value in (1, 2):
        Path("back.py").write_text(f"def method(*_): return {value}\n")
        folders.add(plan("extends: rff, methods: {m: 'front:method'}").scenarios[0].folder)
    assert len(folders) == 2
