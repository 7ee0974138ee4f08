"""The docs' examples run, and what is generated is up to date."""

import doctest
import json
import re
import shlex
from pathlib import Path

import jsonschema
import pandas as pd
import pytest

from equipoise.documents import read_yaml
from equipoise.study.replay import replay
from equipoise.study.template import write_study
from tools.blocks import ROOT, with_block
from tools.config_reference import json_schema, reference


def blocks(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL)


def test_the_tutorial(command):
    names, checker = {}, doctest.OutputChecker()
    for language, code in blocks("docs/tutorial.md"):
        if language == "python":
            exec(code, names)
        elif language == "yaml":
            Path("spec.yaml").write_text(code)
        else:
            for step in re.split(r"^\$ equipoise ", code.replace("\\\n", ""), flags=re.M)[1:]:
                line, _, expected = step.partition("\n")
                result = command(*shlex.split(line))
                assert checker.check_output(expected, result.output, doctest.ELLIPSIS), (
                    result.output
                )
                assert result.exit_code == expected.startswith("Error")
    nhefs = json.loads(Path("nhefs.json").read_text())["estimates"]["arw"]["estimate"]
    assert nhefs == pytest.approx(3.448239, rel=1e-6)
    assert names["fit"].estimates.loc["rw", "estimate"] == pytest.approx(1270.735, rel=1e-6)
    assert set(pd.read_csv("advised.csv")["recommended"]) <= {0, 1}


@pytest.mark.parametrize(
    "code", [code for kind, code in blocks("docs/scenarios.md") if kind == "yaml"]
)
def test_a_documented_scenario_runs(tmp_path, monkeypatch, code):
    monkeypatch.chdir(tmp_path)
    write_study(tmp_path)
    Path("patients.csv").write_text("age;weight\n30;70,5\n50;82\n70;64\n45;91\n")
    Path("mine.yaml").write_text(code)
    jsonschema.validate(read_yaml("mine.yaml"), json_schema())
    (name,) = read_yaml("mine.yaml")["scenarios"]
    assert set(replay(name, 0, [Path("mine.yaml")])["status"]) == {"ok"}


def test_the_json_schema_takes_our_configs_and_not_a_misspelling():
    for path in [*ROOT.glob("config/*.yaml"), *ROOT.glob("examples/*.yaml")]:
        jsonschema.validate(read_yaml(path), json_schema())
    with pytest.raises(jsonschema.ValidationError, match="penalti"):
        jsonschema.validate({"scenarios": {"a": {"penalti": 1}}}, json_schema())


def test_the_config_reference_is_up_to_date():
    assert reference() in (ROOT / "config/README.md").read_text(encoding="utf-8")
    assert json.loads((ROOT / "config/schema.json").read_bytes()) == json_schema()


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


@pytest.mark.parametrize("old", ["", "old\n"])
def test_writing_a_block_leaves_the_rest_of_the_page(tmp_path, old):
    page, rest = tmp_path / "page.md", "<!-- end -->\nProse.\n<!-- second -->\n<!-- end -->\n"
    page.write_text(f"<!-- first -->\n{old}{rest}")
    assert with_block(page, "first", "new\n") == f"<!-- first -->\nnew\n{rest}"
    with pytest.raises(ValueError, match="no block named 'third'"):
        with_block(page, "third", "new\n")
