"""The files that a plan's report jobs write. The Snakefile reads this, so it imports little."""

from typing import NamedTuple

from equipoise.study.manifest import Plan

PAPER_DESIGNS = ("rff", "rff_shifted")
FIGURE_FORMATS = ("png", "pdf")
TABLES = {
    "balance": ("balance", "balance_differences", "balance_failures"),
    "privacy": ("privacy", "privacy_failures", "epsilon90", "epsilon90_ratios", "tuning"),
    "audit": ("audit",),
    "claims": ("claims",),
}
_TYPESET = {"balance": ("table1", "table2", "rmse"), "privacy": ("utility",)}


class Overview(NamedTuple):
    """A figure over several scenarios. It is drawn if the run has any of them."""

    study: str
    scenarios: tuple[str, ...] | None  # None is all of the study's.
    caption: str


OVERVIEWS = {
    "figure1": Overview(
        "balance",
        PAPER_DESIGNS,
        "Our counterpart of the first paper's Figure 1. Lower is better in every panel. A scheme "
        "can balance the covariates exactly and still leave regressor imbalance.",
    ),
    "error_parts": Overview(
        "balance",
        PAPER_DESIGNS,
        "The three parts of the Neyman error, each as a root mean square. Covariate balancing "
        "can remove the covariate part, and only regressor balancing the treatment part too.",
    ),
    "coverage": Overview(
        "balance",
        (*PAPER_DESIGNS, "rff_crossfit"),
        "How often ARW's 95% interval holds the truth. With λ > 0 the intervals ignore the "
        "bias, but are widened by the outcome model's misfit.",
    ),
    "accuracy": Overview(
        "privacy",
        ("linear", "twins"),
        "Utility against the privacy budget, for the main learners at the largest n. A curve that "
        "rises further left needs less budget. Level lines are rules without privacy.",
    ),
    "epsilon90": Overview(
        "privacy",
        None,
        "The budget that each learner needs to reach its accuracy target, with 95% bootstrap "
        "intervals. Further left is better.",
    ),
    "audit": Overview(
        "audit",
        None,
        "What each audit observed over what is promised. Real learners must stay left of the "
        "line, and each planted fault must cross it in some audit.",
    ),
}


def tables(plan: Plan, part: str) -> list[str]:
    names = [f"{name}.csv" for name in TABLES[part]]
    names += [f"{name}.{kind}" for name in _TYPESET.get(part, ()) for kind in ("md", "tex")]
    return [f"{plan.tables}/{name}" for name in names]


def overviews(plan: Plan, study: str) -> list[str]:
    planned = {scenario.name for scenario in plan.of(study)}
    return [
        name
        for name, figure in OVERVIEWS.items()
        if figure.study == study
        and (study == "audit" or planned & set(figure.scenarios or planned))
    ]


def figures(plan: Plan, study: str) -> list[str]:
    names = overviews(plan, study) + [f"scenarios/{each.name}" for each in plan.of(study)]
    return [f"{plan.figures}/{name}.{kind}" for name in names for kind in FIGURE_FORMATS]
