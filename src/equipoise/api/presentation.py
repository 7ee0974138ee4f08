"""An effect estimate as text, as JSON and as a Love plot."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from equipoise.api.effect import Effect

NOT_PRIVATE = "This output is not differentially private."
_PLOTTED_FEATURES = 40
_IMBALANCES = ("covariate", "regressor")


def as_text(effect: Effect, settings: dict[str, Any]) -> str:
    about, headline = effect.diagnostics, effect.estimates.loc["arw"]
    sizes = {
        f"{kind} {stage}": np.abs(effect.balance[f"{kind}_{stage}"])
        for kind in _IMBALANCES
        for stage in ("before", "after")
    }
    imbalance = pd.DataFrame(
        {
            name: {"largest": size.max(), "rms": (size**2).mean() ** 0.5}
            for name, size in sizes.items()
        }
    )
    units = "standard deviations" if settings["standardize"] else "the features' units"
    lines = [
        f"{settings['estimand'].upper()} of {settings['treatment']} on {settings['outcome']} "
        f"(ARW): {headline.estimate:.7g}, "
        f"95% interval {headline.ci_low:.7g} to {headline.ci_high:.7g}",
        f"{settings['scheme']} balancing, {settings['loss']} loss, penalty {effect.penalty:g}; "
        f"intervals for the {settings['target']} effect",
        *effect.notes,
        "",
        effect.estimates.rename_axis(None).to_string(float_format="{:.7g}".format, na_rep="-"),
        "",
        f"Imbalance over {len(effect.balance)} features, in {units}:",
        imbalance.to_string(float_format="{:.4f}".format, na_rep="-"),
        "",
        *(
            f"{arm.capitalize()}: {about[f'n_{arm}']} rows, "
            f"effective size {about[f'ess_{arm}']:.1f}"
            for arm in ("treated", "control")
        ),
        f"Weights: {about['min_weight']:.4g} to {about['max_weight']:.4g}, "
        f"{about['negative_share']:.1%} negative",
        NOT_PRIVATE,
    ]
    return "\n".join(lines)


def as_json(effect: Effect, settings: dict[str, Any]) -> str:
    def by_row(table: pd.DataFrame) -> dict[str, Any]:
        cells = table.astype(object).where(table.notna(), None)
        return dict(zip(table.index, cells.to_dict("records"), strict=True))

    content = {
        "private": False,
        "settings": settings | {"penalty": effect.penalty},
        "estimates": by_row(effect.estimates),
        "balance": by_row(effect.balance),
        "diagnostics": effect.diagnostics,
        "notes": effect.notes,
    }
    return json.dumps(content, indent=2, allow_nan=False) + "\n"


def love_plot(effect: Effect, path: Path, standardized: bool) -> None:
    """Both imbalances side by side, for the features that started out worst."""
    from equipoise.style import PALETTE, canvas

    balance = effect.balance.abs().sort_values("covariate_before").tail(_PLOTTED_FEATURES)
    with canvas(8, 1.6 + 0.24 * len(balance)) as figure:
        rows = np.arange(len(balance))
        for axis, kind in zip(
            figure.subplots(1, 2, sharex=True, sharey=True), _IMBALANCES, strict=True
        ):
            axis.plot(
                balance[f"{kind}_before"], rows, "o", c=PALETTE[1], mfc="none", label="before"
            )
            axis.plot(balance[f"{kind}_after"], rows, "o", c=PALETTE[0], label="after")
            axis.set_yticks(rows, [name[:40] for name in balance.index])
            axis.set_title(f"{kind.capitalize()} imbalance")
            axis.set_xlabel("absolute gap" + (", in standard deviations" if standardized else ""))
        axis.legend(title="weighting", loc="lower right")
        if len(balance) < len(effect.balance):
            figure.suptitle(f"The {len(balance)} least balanced of {len(effect.balance)} features")
        figure.savefig(path)
