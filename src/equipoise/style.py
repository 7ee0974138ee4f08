"""The one style of every figure: a colour-blind-safe palette and a fixed colour per method."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from zlib import crc32

from matplotlib import rc_context
from matplotlib.figure import Figure

# Okabe and Ito's palette, with Tol's wine and grey.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#882255", "#777777")
_PLUGIN_COLOURS = ("#332288", "#999933", "#44AA99", "#AA4499")
_COLOURS = dict(zip(("regressor", "covariate", "covariate_normalized"), PALETTE, strict=False))
_COLOURS |= dict(
    zip(
        (
            *("dp2erm", "composition", "orthogonal", "stagewise"),
            *("per_arm", "dp2erm_huber", "dp2erm_convexity", "nonprivate"),
        ),
        PALETTE,
        strict=True,
    )
)

_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E8E8E8",
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "legend.frameon": False,
    "savefig.dpi": 130,
    "text.parse_math": False,  # A user's $ is a dollar sign.
}


def colour(method: str) -> str:
    return _COLOURS.get(method) or _PLUGIN_COLOURS[crc32(method.encode()) % len(_PLUGIN_COLOURS)]


@contextmanager
def canvas(width: float, height: float) -> Iterator[Figure]:
    with rc_context(_STYLE):
        yield Figure(figsize=(width, height), layout="constrained")
