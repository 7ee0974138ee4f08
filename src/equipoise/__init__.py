"""Balancing weights for treatment effects and for differentially private treatment rules."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from equipoise.api.effect import effect_path, estimate_effect
    from equipoise.api.rule import PrivateRule, rule_path
    from equipoise.errors import InputError
    from equipoise.privacy.weights import stable_weights

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "PrivateRule",
    "effect_path",
    "estimate_effect",
    "rule_path",
    "stable_weights",
]

# Imported on first use, so that a workflow job pays only for what it runs.
_HOMES = {
    "InputError": "errors",
    "PrivateRule": "api.rule",
    "effect_path": "api.effect",
    "estimate_effect": "api.effect",
    "rule_path": "api.rule",
    "stable_weights": "privacy.weights",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'equipoise' has no attribute {name!r}")
    return getattr(import_module(f"equipoise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
