"""The record of privacy budget spent. Budgets add up, and never pass the total."""

from datetime import UTC, datetime
from decimal import Context, Decimal, localcontext
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import Field

from equipoise.documents import Document, Number, read_stored, validated
from equipoise.errors import InputError
from equipoise.files import write_text

FORMAT_VERSION = 1
_LOCK_SECONDS = 60


class Amount(Document):
    epsilon: Number = Field(gt=0)
    delta: Number = Field(ge=0, lt=1)


class Spending(Amount):
    rule: str
    time: str


class Ledger(Document):
    format: Literal["equipoise-ledger"] = "equipoise-ledger"
    format_version: int = FORMAT_VERSION
    total: Amount
    releases: list[Spending]

    def remaining(self) -> dict[str, Decimal]:
        # Exact decimals, so that three releases of 0.1 fit in a total of 0.3.
        with localcontext(Context(prec=700)):
            return {
                key: _exact(getattr(self.total, key))
                - sum(_exact(getattr(release, key)) for release in self.releases)
                for key in Amount.model_fields
            }

    def summary(self) -> str:
        left = ", ".join(
            f"{key} = {float(value):g} of {getattr(self.total, key):g}"
            for key, value in self.remaining().items()
        )
        return f"Budget left: {left}"

    def require(self, amount: Amount) -> None:
        for key, left in self.remaining().items():
            if _exact(getattr(amount, key)) > left:
                raise InputError(
                    f"this release needs {key} = {getattr(amount, key):g}, but the ledger has "
                    f"{float(left):g} left of {getattr(self.total, key):g}"
                )


def create(path: Path, epsilon: float, delta: float) -> Ledger:
    total = validated(Amount, {"epsilon": epsilon, "delta": delta}, "the ledger's total")
    with _lock(path):
        if path.exists():
            raise InputError(f"{path} exists already; a ledger is made once and never reset")
        ledger = Ledger(total=total, releases=[])
        _write(path, ledger)
    return ledger


def read(path: Path) -> Ledger:
    if not path.exists():
        raise InputError(
            f"no ledger at {path}; name the one that these records already have, or make their "
            "first with `equipoise ledger create`"
        )
    return validated(Ledger, read_stored(path, "ledger", FORMAT_VERSION), str(path))


def spend(path: Path, amount: Amount, rule: str) -> Ledger:
    """Record a release on disk, or refuse it."""
    with _lock(path):
        ledger = read(path)
        ledger.require(amount)
        time = datetime.now(UTC).isoformat(timespec="seconds")
        ledger.releases.append(Spending(**amount.model_dump(), rule=rule, time=time))
        _write(path, ledger)
    return ledger


def _lock(path: Path) -> FileLock:
    return FileLock(f"{path.resolve()}.lock", timeout=_LOCK_SECONDS)


def _write(path: Path, ledger: Ledger) -> None:
    write_text(path, ledger.model_dump_json(indent=2) + "\n")


def _exact(value: float) -> Decimal:
    return Decimal(repr(value))
