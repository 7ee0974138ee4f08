"""What users stored in each format version still opens, and means the same."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from equipoise.api import ledger, rule

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("version", range(1, rule.FORMAT_VERSION + 1))
def test_a_stored_rule_decides_as_the_docs_say(command, version):
    path = STORED / f"{version}/rule.json"
    stored = json.loads(path.read_bytes())
    people = pd.MultiIndex.from_product(
        [range(0, 110, 3), ["f", "m"], ["north", "south", "west"]], names=["age", "sex", "site"]
    ).to_frame(index=False)
    people.to_csv("people.csv", index=False)
    columns = {
        "age": (people["age"].clip(18, 90) - 54) / 36,
        "sex=m": 2 * (people["sex"] == "m") - 1,
        **{f"site={site}": people["site"] == site for site in ("south", "west")},
    }
    score = stored["intercept"] + sum(
        c * columns[name] for name, c in stored["coefficients"].items()
    )
    assert command("apply", path, "people.csv", "-o", "out.csv").exit_code == 0
    assert pd.read_csv("out.csv")["recommended"].tolist() == (score > 0).tolist()
    assert 0 < (score > 0).mean() < 1


@pytest.mark.parametrize("version", range(1, ledger.FORMAT_VERSION + 1))
def test_a_stored_ledger_keeps_its_spending(tmp_path, version):
    path = Path(shutil.copy(STORED / f"{version}/ledger.json", tmp_path))
    ledger.spend(path, ledger.Amount(epsilon=1, delta=0), "next.json")
    balance = ledger.read(path)
    assert [release.rule for release in balance.releases] == ["rule.json", "next.json"]
    assert balance.remaining()["epsilon"] == 2


def test_a_newer_format_is_refused(command):
    Path("new.json").write_text('{"format": "equipoise-ledger", "format_version": 99}')
    assert "upgrade Equipoise" in command("ledger", "show", "new.json").stderr
