"""`equipoise estimate` on files as people save them, and on bad ones."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from equipoise import estimate_effect

ROLES = ("--outcome", "y", "--treatment", "d")


@pytest.fixture
def table(table, rng):
    return table.round(4).assign(site=rng.choice(["north", "south", "Zürich"], len(table)))


def estimate(command, path, *options):
    result = command("estimate", path, *ROLES, "--json", "out.json", *options)
    assert result.exit_code == 0, result.output
    return pd.DataFrame(json.loads(Path("out.json").read_text())["estimates"]).T


def text(transform=lambda content: content, encoding="utf-8", **options):
    def save(table):
        Path("t.csv").write_bytes(transform(table.to_csv(index=False, **options)).encode(encoding))
        return "t.csv"

    return save


def saved_by(method, name, **options):
    return lambda table: getattr(table, method)(name, **options) or name


def relabelled(control, treated):
    return lambda table: text()(table.assign(d=np.where(table["d"], treated, control)))


SAVES = {
    "clean": text(),
    "semicolons": text(sep=";"),
    "tabs": text(sep="\t"),
    "decimal commas": text(sep=";", decimal=","),
    "quoted decimal commas": text(decimal=","),
    "byte-order mark": text(encoding="utf-8-sig"),
    "windows": text(lineterminator="\r\n"),
    "all quoted": text(quoting=1),
    "blank rows": text(lambda content: content.replace("\n", "\n\n", 3) + ",,,,,\n \n"),
    "title": text(lambda content: "Trial data, 2024\n\n" + content),
    "names": text(lambda content: content.replace("a,b,c,d,y", "A, b ,c, D , Y", 1)),
    "index": lambda table: table.to_csv("t.csv") or "t.csv",
    "signs": relabelled(-1, 1),
    "truth": relabelled("FALSE", "TRUE"),
    "yes": relabelled("no", "Yes"),
    "gzip": saved_by("to_csv", "t.csv.gz", index=False),
    "parquet": saved_by("to_parquet", "t.parquet"),
    "stata": saved_by("to_stata", "t.dta", write_index=False, version=118),
    "excel": saved_by("to_excel", "t.xlsx", index=False, startrow=2),
}


@pytest.mark.parametrize("form", SAVES)
def test_every_form_gives_pythons_numbers(command, table, form):
    expected = estimate_effect(table, "y", "d").estimates
    np.testing.assert_allclose(estimate(command, SAVES[form](table)), expected, rtol=1e-12)


def test_options_mean_what_pythons_keywords_do(command, table):
    settings = {"estimand": "att", "loss": "entropy", "penalty": 0.05, "folds": 3, "seed": 4}
    settings |= {"basis": "polynomial", "target": "sample", "treated": "drug"}
    table["d"] = np.where(table["d"], "drug", "placebo")
    options = [word for name, value in settings.items() for word in (f"--{name}", value)]
    found = estimate(command, text()(table), "--covariates", "a,b", *options)
    expected = estimate_effect(table, "y", "d", ["a", "b"], **settings).estimates
    np.testing.assert_allclose(found, expected, rtol=1e-12)


def test_the_outputs(command, table):
    table.loc[3, "a"] = np.nan
    options = ["--drop-missing", "--weights", "w.csv", "--love-plot", "love.png"]
    output = command("estimate", text()(table), *ROLES, *options).output
    expected = estimate_effect(table.dropna(), "y", "d")
    assert f"(ARW): {expected.estimates.loc['arw', 'estimate']:.7g}" in output
    for phrase in ("Dropped 1 rows", "regressor before", "effective size", "not differentially"):
        assert phrase in output
    weights = pd.read_csv("w.csv")["weight"]
    np.testing.assert_allclose(weights, np.insert(expected.weights, 3, np.nan))
    assert Path("love.png").read_bytes().startswith(b"\x89PNG")


def with_cells(column, value, rows=2):
    def change(table):
        table[column] = table[column].astype(object)
        table.loc[: rows - 1, column] = value
        return table

    return change


BAD = {
    "'a' has 2": with_cells("a", None),
    "'y' has 2": with_cells("y", np.inf),
    "'d' has 3 levels": with_cells("d", 2),
    "'d' has one arm": lambda table: table.assign(d=1),
    "each arm needs 5 rows; 3 are": lambda table: table.assign(d=table.index < 3),
    "--treated": lambda table: table.assign(d=np.where(table["d"], "a", "b")),
    "'b' has text in 2": with_cells("b", "twelve"),
    "'y' has text in 2": with_cells("y", "<5"),
    "'id' has 400 different labels": lambda table: table.assign(id="p" + table.index.astype(str)),
    "no rows": lambda table: table.head(0),
    "no column 'y'": lambda table: table.drop(columns="y"),
    "cannot be balanced exactly with 5 rows": lambda table: table.head(5).assign(
        d=[0, 1, 0, 1, 0], e=1.0, f=2.0
    ),
    "past the limit": lambda table: table.head(20).join(pd.DataFrame(np.eye(20, 2100))),
    "differ most in 'a'": lambda table: table.assign(d=(table["a"] > 0).astype(int)),
    "--decimal": lambda table: table[["d"]].assign(y=[f"1,{at:03}" for at in table.index]),
    "differ most in 'site=": lambda table: table.assign(
        site="s" + (table.index // 10).astype(str), d=table.index >= 200
    ),
    "'a' has text in 400": lambda table: table.assign(a=(table.index % 50).astype(str) + "%"),
    "every row has a missing or infinite value: 'a'": lambda table: table.assign(a=np.nan),
    "2 columns are named 'y'": lambda table: pd.concat([table, table["y"]], axis=1),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_gets_one_line_and_no_output(command, table, message):
    result = command("estimate", text()(BAD[message](table)), *ROLES, "--json", "out.json")
    assert result.exit_code == 1
    assert message in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


def test_an_empty_file_and_another_encoding_are_named(command, table):
    Path("empty.csv").touch()
    assert "is empty" in command("estimate", "empty.csv", *ROLES).stderr
    path = text(encoding="cp1252")(table)
    assert "--encoding" in command("estimate", path, *ROLES).stderr
    expected = estimate_effect(table, "y", "d").estimates
    np.testing.assert_allclose(estimate(command, path, "--encoding", "cp1252"), expected)


def test_an_output_never_overwrites_the_data(command, table):
    before = Path(text()(table)).read_bytes()
    assert command("estimate", "t.csv", *ROLES, "--weights", "./t.csv").exit_code == 1
    assert Path("t.csv").read_bytes() == before


def test_constant_and_collinear_columns_just_work(table):
    padded = table.assign(one=1.0, label="same", total=table["a"] + table["b"])
    found, expected = (estimate_effect(each, "y", "d").estimates for each in (padded, table))
    np.testing.assert_allclose(found.loc["arw"], expected.loc["arw"], rtol=1e-8)


def test_rare_levels_are_pooled_and_the_effect_is_found(rng):
    shares, pooled = 0.7 ** np.arange(20), 0
    for _ in range(40):
        level, d = rng.choice(20, 600, p=shares / shares.sum()), rng.integers(2, size=600)
        table = pd.DataFrame({"level": level, "d": d, "y": (level < 2) + d + rng.normal(size=600)})
        fit = estimate_effect(table, "y", "d", categorical=["level"])
        pooled += any("Pooled" in note for note in fit.notes)
        assert fit.estimates.loc["arw", "estimate"] == pytest.approx(1, abs=0.35)
    assert pooled > 30


def test_a_penalty_comes_with_a_note_on_the_bias_left(table):
    assert not estimate_effect(table, "y", "d").notes
    assert "bias" in estimate_effect(table, "y", "d", penalty=0.1).notes[0]


def test_a_stray_quote_is_refused_and_a_quoted_line_break_is_not(command, table):
    table["site"] = table["site"].replace("south", "south,\nlower")
    expected = estimate_effect(table, "y", "d").estimates
    np.testing.assert_allclose(estimate(command, text()(table)), expected)
    path = text(lambda content: content.replace("north", '"north', 1))(table.query("site < 's'"))
    assert "is not closed" in command("estimate", path, *ROLES).stderr


def test_points_that_may_mark_thousands_are_asked_about(command, table):
    table = table[["d"]].assign(y=900 + 300 * table["d"] + table.index)
    path = text(sep=";")(table.assign(y=[f"{y:,}".replace(",", ".") for y in table["y"]]))
    assert "--decimal" in command("estimate", path, *ROLES).stderr
    expected = estimate_effect(table, "y", "d").estimates
    np.testing.assert_allclose(estimate(command, path, "--decimal", ","), expected)


@pytest.mark.parametrize("values", [(0, 1), ("no", "yes"), ("N", "Y")])
def test_a_rare_flag_is_pooled_however_it_is_coded(table, values):
    flagged = table.index.isin(table.query("d == 0").index[:2])
    fit = estimate_effect(table.assign(flag=np.array(values)[1 * flagged]), "y", "d")
    assert "Pooled 1 rare levels of 'flag'" in fit.notes[0]
    np.testing.assert_allclose(fit.estimates, estimate_effect(table, "y", "d").estimates)
