"""The config's reference tables and its JSON schema, from the typed model."""

from typing import Any

from pydantic import BaseModel

from equipoise.report.typeset import Table, markdown_grid
from equipoise.study import schema
from equipoise.study.config import SWEPT_MAPPINGS, is_swept_by_list

_SECTIONS: dict[str, tuple[type[BaseModel], type[BaseModel] | None]] = {
    "Top level": (schema.Study, None),
    "Under `audit`": (schema.Audit, None),
    "Running a scenario": (schema.Execution, None),
    "A scenario's data and plug-ins": (schema.Cell, None),
    "With `study: balance`": (schema.BalanceCell, schema.Cell),
    "With `study: privacy`": (schema.PrivacyCell, schema.Cell),
}


def reference() -> str:
    return "\n".join(f"## {title}\n\n{_table(*models)}" for title, models in _SECTIONS.items())


def json_schema() -> dict[str, Any]:
    """For editors. It is looser than the model, since any key may be inherited or swept."""
    keys = {"study": {"enum": list(schema.STUDIES)}, "extends": {"type": "string"}}
    keys |= schema.Execution.model_json_schema()["properties"]
    for model in schema.STUDIES.values():
        for key, one in model.model_json_schema()["properties"].items():
            forms = [one, {"type": "null"}]
            if key in SWEPT_MAPPINGS:
                forms[0] = {"type": "object"}
            elif is_swept_by_list(model, key):
                forms.append({"type": "array", "items": one})
            elif "items" in one:
                forms.append(one["items"])
            keys[key] = {"description": one["description"], "anyOf": forms}
    scenario = {"type": ["object", "null"], "properties": keys, "additionalProperties": False}
    top = schema.Study.model_json_schema()
    top["properties"]["scenarios"]["additionalProperties"] = scenario
    top["properties"]["scenarios"]["propertyNames"] = {"pattern": f"^{schema.SAFE_NAME}$"}
    return top


def _table(model: type[BaseModel], parent: type[BaseModel] | None) -> str:
    rows = []
    for key, described in model.model_json_schema()["properties"].items():
        if parent is None or key not in parent.model_fields:
            choices = described.get("items", described).get("enum")
            meaning = model.model_fields[key].description or ""
            meaning += f" Choose from {', '.join(choices)}." if choices else ""
            rows.append([key, _default(described.get("default")), meaning.replace("`", "")])
    return markdown_grid(Table("", "", ["Key", "Default", "Meaning"], rows, 3))


def _default(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_default, value)) if len(value) < 6 else ""
    if isinstance(value, dict | None):
        return ""
    return f"{value:g}" if isinstance(value, float) else str(value).lower()
