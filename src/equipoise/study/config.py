"""From config files to validated scenarios: layering, inheritance and sweeps."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple, get_origin

from equipoise.documents import read_yaml, validated
from equipoise.errors import InputError, require_choice, suggest
from equipoise.study.designs import DESIGN_KEYS, entry
from equipoise.study.schema import SAFE_NAME, STUDIES, Cell, Execution, Study

DEFAULT_CONFIG = Path("config/config.yaml")
MAX_CELLS = 1000
# Snakemake targets, rules and folders, which a scenario or a run cannot be named after.
RESERVED = {
    *("all", "balance", "privacy", "audit", "report", "data", "tuning", "fits", "export", "prune"),
    *("tables", "figures", "store", "datasets", "scenarios"),
    *("logs", "results", "config", "workflow", "profiles", "examples"),
    *("fetch_dataset", "generate_data", "tune_learners", "fit_chunk", "run_audit"),
    *("summarise_balance", "summarise_privacy", "summarise_audit", "summarise_scenario"),
    *("judge_claims", "plot_balance", "plot_privacy", "plot_audit", "write_report", "export_rows"),
}
SWEPT_MAPPINGS = ("parameters", "settings")
# These have columns of their own in the tables.
_COLUMNS = ("n", "estimand", "loss", "folds")


class Variant(NamedTuple):
    """A cell, and the value that each swept key takes in it."""

    cell: Cell
    swept: dict[str, Any]

    @property
    def label(self) -> str:
        shown = {key: value for key, value in self.swept.items() if key not in _COLUMNS}
        return ", ".join(f"{key}={value}" for key, value in shown.items())


class Scenario(NamedTuple):
    name: str
    study: str
    execution: Execution
    variants: list[Variant]


class Config(NamedTuple):
    name: str | None  # None for the full study.
    top: Study
    scenarios: list[Scenario]


def load_config(
    base: Path, files: Sequence[Path] = (), overrides: Mapping[str, Any] = {}
) -> Config:
    """Read the study's config, with other files and `--config` values laid over it."""
    default = locate(DEFAULT_CONFIG, base)
    others = [Path(file) for file in files if Path(file).resolve() != default.resolve()]
    content = read_yaml(default)
    validated(Study, content, str(DEFAULT_CONFIG))
    name = None
    layers = [(str(file), file.stem, read_yaml(file)) for file in others]
    for where, stem, layer in [
        *layers,
        *([("--config", "", dict(overrides))] if overrides else []),
    ]:
        top = validated(Study, layer, where)
        name = top.name or stem or (f"{name}-custom" if name else "custom")
        own = [key for key, value in top.scenarios.items() if value is not None]
        if top.run is None and own and stem:
            layer = layer | {"run": own}
        content = _merged(content, layer)
    if name is not None:
        _require_safe("the run's name (set `name:`)", name)

    top = validated(Study, content, "config")
    defined = {key: value for key, value in top.scenarios.items() if value is not None}
    chosen = list(dict.fromkeys(defined if top.run is None else top.run))
    for key in chosen:
        require_choice("scenario in `run`", key, defined)
        _require_safe("scenario", key)
        if [other.lower() for other in chosen].count(key.lower()) > 1:
            raise InputError(f"scenario {key!r} differs from another only in case; rename it")
    scenarios = [_scenario(key, defined) for key in chosen]
    _require_size(scenarios, top.max_size)
    return Config(name, top, scenarios)


def locate(path: str | Path, base: Path) -> Path:
    """A user's file: in the working directory, or else beside the Snakefile."""
    return Path(path) if Path(path).exists() else base / path


def _merged(base: Mapping[str, Any], layer: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings merge, and anything else replaces."""
    merged = dict(base)
    for key, value in layer.items():
        both = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = _merged(merged[key], value) if both else value
    return merged


def _require_safe(what: str, name: str) -> None:
    if not re.fullmatch(SAFE_NAME, name):
        raise InputError(
            f"{what} {name!r} is not safe in a path; start with a letter, and use up to 64 "
            "letters, digits, _ and -"
        )
    if name.lower() in RESERVED:
        raise InputError(f"{what} {name!r} is taken by the workflow; choose another name")


def _inherited(name: str, defined: Mapping[str, Any], path: tuple[str, ...] = ()) -> dict[str, Any]:
    own = dict(defined[name])
    parent = own.pop("extends", None)
    if parent is None:
        return own
    if not isinstance(parent, str) or parent not in defined:
        hint = suggest(str(parent), defined)
        raise InputError(f"scenario {name!r}: extends: unknown scenario {parent!r}; {hint}")
    if parent in (*path, name):
        raise InputError(
            f"scenario {name!r}: extends: {' → '.join([*path, name, parent])} is a loop"
        )
    base = _inherited(parent, defined, (*path, name))
    base.pop("description", None)
    return _merged(base, own)


def _scenario(name: str, defined: Mapping[str, Any]) -> Scenario:
    where, own = f"scenario {name!r}", defined[name]
    settings = _without_nulls(_inherited(name, defined))
    study = settings.pop("study", None)
    known = ["study", "extends", *Execution.model_fields]
    every = [
        *known,
        *dict.fromkeys(key for model in STUDIES.values() for key in model.model_fields),
    ]
    for key in own.keys() | settings.keys():
        if key not in every:
            raise InputError(f"{where}: {key}: unknown key; {suggest(key, every)}")
    if not isinstance(study, str) or study not in STUDIES:
        raise InputError(f"{where}: study: should be balance or privacy, or use extends")
    model = STUDIES[study]
    for key in settings.keys() & own.keys() - {*known, *model.model_fields}:
        raise InputError(f"{where}: {key}: the {study} study has no such key; remove it")
    execution = {key: settings[key] for key in settings.keys() & Execution.model_fields.keys()}
    settings = {key: value for key, value in settings.items() if key in model.model_fields}

    variants = {}
    for point, swept in _sweep(settings, model, where):
        cell = _cell(model, point, own, where)
        values = {key: _lookup(cell, key) for key in swept}
        variants[repr(values)] = Variant(cell, values)
    ordered = sorted(
        variants.values(), key=lambda v: [(isinstance(x, str), x) for x in v.swept.values()]
    )
    return Scenario(name, study, validated(Execution, execution, where), ordered)


def _cell(model: type[Cell], point: dict[str, Any], own: Mapping[str, Any], where: str) -> Cell:
    try:
        design = str(point.get("design", ""))
        _, used, _, size, studies = entry(design)
    except InputError as error:
        raise InputError(f"{where}: design: {error}") from None
    if model not in [STUDIES[study] for study in studies]:
        raise InputError(f"{where}: design: {design} serves only the {studies[0]} study")
    # What the design has no use for may be inherited, but is a mistake if it is asked for.
    unused = point.keys() & (DESIGN_KEYS - set(used) | ({"n"} if size else set()))
    for key in unused & own.keys():
        if not isinstance(own.get("design"), list) and (key, point[key]) != ("n", size):
            raise InputError(f"{where}: {key}: the {design} design has no use for it; remove it")
    point = {key: value for key, value in point.items() if key not in unused}
    cell = validated(model, point | ({"n": size} if size else {}), where)
    if cell.n is None:
        raise InputError(f"{where}: n: is required")
    return cell


def _without_nulls(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _without_nulls(value) if isinstance(value, Mapping) else value
        for key, value in settings.items()
        if value is not None
    }


def _sweep(
    settings: dict[str, Any], model: type[Cell], where: str
) -> Iterator[tuple[dict[str, Any], list[str]]]:
    """Every combination of the lists that stand where the model has one value."""
    axes = {
        key: value
        for key, value in settings.items()
        if isinstance(value, list) and is_swept_by_list(model, key)
    }
    for key in SWEPT_MAPPINGS:
        if isinstance(settings.get(key), Mapping):
            axes |= {f"{key}.{k}": v for k, v in settings[key].items() if isinstance(v, list)}
    for key, values in axes.items():
        if not values or None in values:
            raise InputError(f"{where}: {key}: a sweep needs at least one value, and no null")
    if (count := prod(map(len, axes.values()))) > MAX_CELLS:
        raise InputError(f"{where}: its sweeps make {count:,} cells; the limit is {MAX_CELLS:,}")
    keys = sorted(axes)
    for combination in product(*(axes[key] for key in keys)):
        point = settings
        for key, value in zip(keys, combination, strict=True):
            outer, _, inner = key.partition(".")
            point = point | {outer: point[outer] | {inner: value} if inner else value}
        yield point, keys


def is_swept_by_list(model: type[Cell], key: str) -> bool:
    annotation = model.model_fields[key].annotation
    return get_origin(annotation) not in (list, dict) and key != "outcome_bounds"


def _lookup(cell: Cell, key: str) -> Any:
    outer, _, inner = key.partition(".")
    value = getattr(cell, outer)[inner] if inner else getattr(cell, outer)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def replication_size(scenario: Scenario) -> int:
    return sum(cell.fits * max(cell.n or 0, 1000) for cell, _ in scenario.variants)


def _require_size(scenarios: list[Scenario], limit: float) -> None:
    sizes = {each.name: each.execution.replications * replication_size(each) for each in scenarios}
    if sum(sizes.values()) > limit:
        raise InputError(
            f"the study's size is {sum(sizes.values()):.3g} fits × records, most of it in scenario "
            f"{max(sizes, key=sizes.__getitem__)!r}, and max_size is {limit:.3g}; use fewer "
            "replications, or raise max_size"
        )
