"""`equipoise release`, `apply` and the ledger."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from equipoise import InputError, PrivateRule
from equipoise.api import ledger, rule

SPEC = """
epsilon: 2
one_row_per_person: true
ledger: ledger.json
treatment: {column: arm, treated: drug}
outcome: {column: pain, range: [0, 10], larger_is_better: false}
covariates:
  age: {range: [18, 90], fill: 50}
  sex: {levels: [f, m]}
"""


@pytest.fixture
def records(command, rng):
    age, drug = rng.uniform(18, 90, 5000).round(1), rng.random(5000) < 0.4
    table = pd.DataFrame({"age": age, "sex": rng.choice(["f", "m"], 5000)})
    table["arm"] = np.where(drug, "drug", "placebo")
    table["pain"] = (5 - drug * (age - 54) / 10 + rng.normal(0, 0.5, 5000)).round(2)
    table.to_csv("data.csv", index=False)
    Path("spec.yaml").write_text(SPEC)
    assert command("ledger", "create", "ledger.json", "--epsilon", 5).exit_code == 0
    return table


@pytest.fixture
def fixed_noise(monkeypatch):
    monkeypatch.setattr(rule, "SystemRandomness", lambda: np.random.default_rng(7))


def release(command, output="rule.json", data="data.csv", *options):
    return command("release", data, "--spec", "spec.yaml", "-o", output, *options)


def stored(path):
    return json.loads(Path(path).read_text())


def coefficients(path):
    return [stored(path)["intercept"], *stored(path)["coefficients"].values()]


def test_a_released_rule_treats_those_whom_it_helps(command, records):
    assert release(command).exit_code == 0
    Path("new.csv").write_text("Name;AGE;sex\n=1+1;25,5;f\nb;80;M\n")
    assert command("apply", "rule.json", "new.csv", "-o", "out.csv").exit_code == 0
    applied = pd.read_csv("out.csv")
    assert applied["recommended"].tolist() == [0, 1]
    assert applied["Name"][0] == "'=1+1"
    assert "each has one row" in stored("rule.json")["certificate"]["unit"]


def test_the_command_and_python_give_the_same_rule(command, records, fixed_noise):
    release(command)
    x = np.column_stack([records["age"], records["sex"] == "m"])
    python = PrivateRule(2, 0, [(18, 90), (0, 1)], (-10, 0), random_state=7)
    python.fit(x, records["arm"] == "drug", -records["pain"])
    np.testing.assert_allclose(coefficients("rule.json"), python.coef_, rtol=1e-12)
    command("apply", "rule.json", "data.csv", "-o", "out.csv")
    np.testing.assert_array_equal(pd.read_csv("out.csv")["recommended"], python.predict(x))


def test_a_file_from_a_spreadsheet_gives_the_same_rule(command, records, fixed_noise):
    content = records.rename(columns=str.upper).to_csv(index=False, sep=";", decimal=",")
    Path("saved.csv").write_text(f"Pain study\n\n{content};;;\n", "utf-8-sig", newline="\r\n")
    release(command, "first.json")
    release(command, "second.json", "saved.csv")
    assert coefficients("first.json") == coefficients("second.json")


@pytest.mark.parametrize(
    "row", [["", "", "drug", ""], ["old", "x", "other", "1e999"], ["1,5", "f", "", "-inf"]]
)
def test_neighbours_differ_only_in_the_coefficients(command, records, row):
    neighbour = records.astype(object)
    neighbour.iloc[0] = row
    neighbour.to_csv("neighbour.csv", index=False)
    outputs = []
    for data in ("data.csv", "neighbour.csv"):
        command("ledger", "create", f"{data}.json", "--epsilon", 2)
        result = release(command, "rule.json", data, "--ledger", f"{data}.json")
        public = stored("rule.json") | {"intercept": 0}
        public["coefficients"] = list(public["coefficients"])
        outputs.append((result.exit_code, result.output, public))
        Path("rule.json").unlink()
    assert outputs[0] == outputs[1]


def test_each_release_has_fresh_noise_and_spends_budget(command, records):
    assert [release(command, f"{number}.json").exit_code for number in range(3)] == [0, 0, 1]
    assert coefficients("0.json") != coefficients("1.json")
    assert not Path("2.json").exists()
    assert "epsilon = 1 of 5" in command("ledger", "show", "ledger.json").output
    assert release(command, "3.json", "data.csv", "--seed", 1).exit_code == 2


def test_a_dry_run_spends_nothing(command, records):
    output = release(command, "rule.json", "data.csv", "--dry-run").output
    assert all(word in output for word in ("orthogonal", "S = 2", "noise scale"))
    assert not Path("rule.json").exists()
    assert stored("ledger.json")["releases"] == []


def test_the_ledger_is_written_before_the_fit(command, records, monkeypatch):
    monkeypatch.setattr(PrivateRule, "fit", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        release(command)
    assert len(stored("ledger.json")["releases"]) == 1
    assert not Path("rule.json").exists()


def test_a_copied_spec_resets_nothing(command, records):
    Path("copy").mkdir()
    Path("copy/spec.yaml").write_text(SPEC)
    result = command("release", "data.csv", "--spec", "copy/spec.yaml", "-o", "rule.json")
    assert "no ledger" in result.stderr
    assert "never reset" in command("ledger", "create", "ledger.json", "--epsilon", 99).stderr


def test_releases_at_once_never_pass_the_total(tmp_path):
    ledger.create(tmp_path / "l.json", 0.3, 0)

    def spend(_):
        with suppress(InputError):
            return ledger.spend(tmp_path / "l.json", ledger.Amount(epsilon=0.1, delta=0), "r")

    with ThreadPoolExecutor(8) as pool:
        assert sum(map(bool, pool.map(spend, range(8)))) == 3
    assert len(ledger.read(tmp_path / "l.json").releases) == 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("range: [18, 90], ", "", "age: give either range"),
        ("range: [0, 10], ", "", "outcome.range: is required"),
        ("one_row_per_person: true", "", "one_row_per_person"),
        ("one_row_per_person: true", "one_row_per_person: false", "one_row_per_person"),
        ("epsilon: 2", "epsilon: 0", "epsilon"),
        ("epsilon: 2", "epsilon: 2\nseed: 1", "seed: unknown key"),
        ("epsilon: 2", "epsilon: 2\ndelta: 1e-6", "delta"),
        ("epsilon: 2", "epsilon: 2\nepsilon: 3", "duplicate key"),
        ("fill: 50", "fill: 5", "fill"),
        ("  age:", "  weight:", "no column 'weight'"),
    ],
)
def test_a_bad_spec_spends_nothing(command, records, old, new, message):
    Path("spec.yaml").write_text(SPEC.replace(old, new))
    result = release(command)
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr
    assert stored("ledger.json")["releases"] == []
    assert not Path("rule.json").exists()


def test_a_paid_for_rule_is_never_overwritten(command, records):
    release(command)
    before = Path("rule.json").read_bytes()
    assert "exists already" in release(command).stderr
    assert Path("rule.json").read_bytes() == before


def test_apply_names_what_it_cannot_read(command, records):
    release(command)
    Path("new.csv").write_text("age,sex\n40,f\n50,unknown\n")
    assert "'sex' has 1 values" in command("apply", "rule.json", "new.csv").stderr
    Path("new.csv").write_text("age,sex\n,f\n")
    assert "fill value" in command("apply", "rule.json", "new.csv").stderr


def test_stata_files_are_read_by_their_codes(command, records, fixed_noise):
    release(command, "text.json")
    coded = records.assign(arm=(records["arm"] == "drug").astype("int8"))
    coded.to_stata("data.dta", value_labels={"arm": {0: "placebo", 1: "drug"}})
    assert "give its codes" in release(command, "stata.json", "data.dta").stderr
    Path("spec.yaml").write_text(SPEC.replace("treated: drug", "treated: 1"))
    release(command, "stata.json", "data.dta")
    assert coefficients("stata.json") == coefficients("text.json")


def test_points_for_thousands_and_a_level_called_na(command, records, fixed_noise):
    records["age"] = (100 * records["age"]).round().astype(int)
    records.to_csv("data.csv", index=False)
    spec = SPEC.replace("[18, 90], fill: 50", "[0, 9000]")
    Path("spec.yaml").write_text(spec)
    release(command, "plain.json")
    grouped = [f"{age:,}".replace(",", ".") for age in records["age"]]
    records.assign(age=grouped).replace("m", "NA").to_csv("data.csv", sep=";", index=False)
    Path("spec.yaml").write_text(spec.replace("[f, m]", "[f, NA]"))
    release(command, "saved.json")
    assert coefficients("saved.json") == coefficients("plain.json")
    assert "--decimal" in command("apply", "saved.json", "data.csv").stderr


def test_a_release_keeps_the_ledgers_permissions(command, records):
    Path("ledger.json").chmod(0o660)
    release(command)
    assert Path("ledger.json").stat().st_mode & 0o777 == 0o660
