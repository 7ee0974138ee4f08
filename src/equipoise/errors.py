"""The one exception that Equipoise raises for a user's mistake."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and, where one exists, the fix."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Say which of the known names was probably meant, or list them."""
    names = list(known)
    close = [each for each in names if each.lower() == name.lower()]
    close = close or get_close_matches(name, names, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(names)}"


def require_choice(setting: str, value: object, choices: Iterable[str]) -> None:
    names = list(choices)
    if value not in names:
        raise InputError(f"unknown {setting} {value!r}; {suggest(str(value), names)}")
