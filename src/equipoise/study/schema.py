"""The typed model of a study's config. The reference and the JSON schema are generated from it."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from equipoise.balancing.bases import BASES, Basis
from equipoise.balancing.losses import LOSSES, Loss
from equipoise.documents import Document, Number, Text, Whole, as_number
from equipoise.effects.intervals import TARGETS
from equipoise.effects.problem import CV, ESTIMATORS
from equipoise.effects.schemes import BASE_WEIGHTS, ESTIMANDS, SCHEMES, Balancing
from equipoise.errors import InputError, require_choice
from equipoise.privacy.learners import LEARNERS, resolve
from equipoise.privacy.settings import MECHANISMS, Budget, Settings

SAFE_NAME = r"[A-Za-z][A-Za-z0-9_-]{0,63}"
Name = Annotated[str, Field(pattern=f"^{SAFE_NAME}$")]
Plugin = Annotated[str, Field(pattern=r"^[\w.]+:\w+$")]
Scalar = Annotated[bool | int | float | str, BeforeValidator(as_number)]
Range = tuple[Number, Number]
REFERENCE_RULES = ("treat_all", "treat_none", "best_possible")


def _one_of(names: Iterable[str]) -> Any:
    def check(value: str) -> str:
        require_choice("value", value, names)
        return value

    return AfterValidator(check), Field(json_schema_extra={"enum": list(names)})


def _grid(order: Callable[[Any], Any] | None = None) -> Any:
    """One value or a list, kept sorted and without repeats so that its order changes nothing."""
    return (
        BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
        AfterValidator(lambda values: sorted(set(values), key=order)),
    )


def _penalty(value: Any) -> float | str:
    number = as_number(value)
    if number == CV:
        return CV
    if isinstance(number, bool) or not isinstance(number, int | float) or not 0 <= number < 1e300:
        raise ValueError(f"should be a number of at least 0 or cv, not {value!r}")
    return float(number)


def _learner(value: str) -> str:
    learner, _, weights = value.partition("/")
    require_choice("learner", learner, LEARNERS)
    return "/".join(resolve(learner, weights or "auto"))


class Execution(Document):
    """How a scenario is run. None of this changes a replication's numbers."""

    description: Text = ""
    """A line for the scenario's figure and the report. It is not inherited."""
    replications: Whole = Field(100, ge=2)
    """The number of data sets."""
    chunk_size: Whole | None = Field(None, ge=1)
    """Replications per job: by default 100 for balance and 50 for privacy."""
    keep_data: bool = False
    """Write the data sets with a rule of their own. Otherwise fit jobs draw the same ones."""
    threads: Whole = Field(1, ge=1)
    """Cores per job, over which its replications are spread."""
    runtime: Whole | None = Field(None, ge=1)
    """Minutes per job, by default scaled to the scenario. Each retry adds as much again."""
    mem_mb: Whole | None = Field(None, ge=1)
    """Megabytes per job, by default scaled to the scenario. Each retry adds as much again."""


class Data(Document):
    """Where the data sets come from."""

    design: str
    """rff, ihdp, linear, tree, smooth, twins, twins_simulated, formula, or module:function."""
    n: Whole | None = Field(None, ge=4, le=10_000_000)
    """Records per data set. ihdp and Twins have their own size."""
    design_seed: Whole = Field(0, ge=0)
    """rff: which draw of the features and coefficients."""
    effect_shift: Number = 0.0
    """rff: a constant added to the effect."""
    heterogeneity: Number = 1.0
    """rff: a factor on the part of the effect that varies."""
    confounding: Number = 1.0
    """rff, linear, tree, smooth: a factor on the propensity's logit."""
    noise_sd: Number | None = Field(None, ge=0)
    """rff (0.05), linear, tree, smooth (1): the noise's standard deviation."""
    covariates: dict[str, Text] = Field(default_factory=dict)
    """formula: each covariate's distribution, such as `normal(0, 1)`."""
    correlation: Number = Field(0.0, gt=-1, lt=1)
    """formula: the Gaussian copula's correlation between any two covariates."""
    correlations: dict[str, Number] = Field(default_factory=dict)
    """formula: exceptions to that, such as `z1 z2: 0.5`."""
    covariate_table: Text | None = None
    """formula: a file whose rows are drawn with replacement."""
    covariate_columns: Annotated[list[Text], *_grid()] = Field(default_factory=list)
    """formula: the numeric columns of that file to use."""
    observed: dict[str, Text] = Field(default_factory=dict)
    """formula: what the methods see, if not the covariates themselves."""
    propensity: Text | None = None
    """formula: P(D = 1)."""
    baseline: Text | None = None
    """formula: the mean outcome without treatment."""
    effect: Text | None = None
    """formula: what treatment adds to it."""
    noise: Text | None = None
    """formula: noise with mean 0, by default `normal(0, 1)`. It may use the treatment `d`."""
    parameters: dict[str, Scalar] = Field(default_factory=dict)
    """Named values for formulas and plug-ins. Each may be swept."""


class Cell(Data):
    """One setting of a scenario: what is left when every sweep has taken one value."""

    chunk: ClassVar[int]

    methods: dict[Name, Plugin] = Field(default_factory=dict)
    """Plug-in methods by name, each as module:function."""
    helpers: Annotated[list[Text], *_grid()] = Field(default_factory=list)
    """Further files on which plug-ins depend. Editing one reruns the scenario."""

    @property
    def fits(self) -> int:
        """Per replication."""
        raise NotImplementedError

    @model_validator(mode="after")
    def _check_methods(self) -> Self:
        for name in self.methods.keys() & {*SCHEMES, *LEARNERS, *REFERENCE_RULES, "weights"}:
            raise ValueError(f"methods: {name!r} is a built-in name; choose another")
        if not self.fits:
            raise ValueError("there is nothing to fit; a list of settings is empty")
        return self


class BalanceCell(Cell):
    """The balancing study."""

    chunk = 100

    estimand: Annotated[str, *_one_of(ESTIMANDS)] = "ate"
    """The average effect over everyone, or over the treated."""
    scheme: Annotated[list[Annotated[str, *_one_of(SCHEMES)]], *_grid()] = sorted(SCHEMES)
    """What is balanced. For the ATT the schemes coincide."""
    loss: Annotated[str, *_one_of(LOSSES)] = "squared"
    """The loss on the weights."""
    power: Number = Field(0.5, gt=0, le=1)
    """The exponent ω of the power loss."""
    penalty: Annotated[
        list[Annotated[float | Literal["cv"], BeforeValidator(_penalty)]],
        *_grid(lambda level: (level == CV, level)),
    ] = [0.0, 0.01, 0.1]
    """λ. 0 balances exactly, and cv chooses it by cross-validated Riesz loss."""
    base_weights: Annotated[str, *_one_of(BASE_WEIGHTS)] = "inverse_share"
    """zero is textbook Riesz regression, with the constant penalised."""
    folds: Whole = Field(1, ge=1, le=100)
    """For cross-fitting. 1 is none."""
    basis: Annotated[str, *_one_of(("design", *BASES))] = "design"
    """design is the features that made the data for rff, and the covariates otherwise."""
    degree: Whole = Field(2, ge=1, le=20)
    """Of the polynomial basis."""
    features: Whole = Field(80, ge=1, le=2000)
    """Of the fourier basis, which is drawn apart from the design's."""
    bandwidth: Number | None = Field(None, gt=0)
    """Of the fourier basis, by default the root of the number of covariates."""
    standardize: bool = False
    """Scale covariates and features to standard deviation 1."""
    outcome_penalty: Number = Field(0.01, ge=0)
    """The outcome ridge's λ."""
    outcome_model: Plugin | None = None
    """module:function that returns a scikit-learn-style regressor, to replace the ridge."""
    estimator: Annotated[list[Annotated[str, *_one_of(ESTIMATORS)]], *_grid(ESTIMATORS.index)] = (
        Field(list(ESTIMATORS), min_length=1)
    )
    """The estimators to score."""
    population: bool = True
    """Score against the population effect as well as the sample's."""

    @property
    def fits(self) -> int:
        return len(self.scheme) * len(self.penalty) + len(self.methods)

    @property
    def targets(self) -> tuple[str, ...]:
        return TARGETS if self.population else TARGETS[:1]

    def balancing(self, scheme: str) -> Balancing:
        return Balancing(self.estimand, scheme, Loss(self.loss, self.power), self.base_weights)

    def expansion(self, seed: int) -> Basis:
        name = "linear" if self.basis == "design" else self.basis
        return Basis(name, self.degree, self.features, self.bandwidth, seed)

    @model_validator(mode="after")
    def _check_schemes(self) -> Self:
        for scheme in self.scheme:
            self.balancing(scheme)
        return self


class PrivacyCell(Cell):
    """The privacy study."""

    chunk = 50

    learners: Annotated[list[Annotated[str, AfterValidator(_learner)]], *_grid()] = [
        "composition/entropy",
        "dp2erm/entropy",
        "nonprivate/entropy",
    ]
    """Each is a learner, or learner/weights. The rules that ε90 refers to are always scored."""
    mmd_up_to: Whole | None = None
    """Leave out mmd weights where n is larger than this."""
    epsilon: Annotated[list[Annotated[Number, Field(gt=0)]], *_grid()] = [
        float(f"{10 ** (step / 2):.3g}") for step in range(-4, 9)
    ]
    """The budgets, by default half decades from 0.01 to 10,000."""
    delta: Number = Field(1e-5, gt=0, lt=1)
    """δ, for the gaussian mechanism."""
    mechanism: Annotated[list[Annotated[str, *_one_of(MECHANISMS)]], *_grid()] = list(MECHANISMS)
    """gamma is pure ε-privacy, and gaussian is (ε, δ)."""
    covariate_bounds: dict[str, Range] = Field(default_factory=dict)
    """Each covariate's public [low, high], where the design has none. `default` covers the rest."""
    outcome_bounds: Range | None = None
    """The outcome's public [low, high], where the design has none."""
    norm: Number | None = Field(None, gt=0)
    """The row norm M, by default √(1 + covariates/3)."""
    test_size: Whole = Field(10_000, ge=10, le=10_000_000)
    """Fresh records on which each replication's rules are scored. Twins has its own."""
    tune: bool = True
    """Choose settings on pilot data. Otherwise they are PrivateRule's defaults."""
    pilot_replications: Whole = Field(14, ge=1, le=1000)
    """Pilot data sets, over which the candidates are thinned out."""
    settings: dict[str, Scalar] = Field(default_factory=dict)
    """Learner settings to hold fixed, such as penalty, cap or moments. Each may be swept."""

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Each learner with its weights."""
        small = self.mmd_up_to is None or (self.n or 0) <= self.mmd_up_to
        # ε90's target depends on this rule, and must not depend on whether it was listed.
        yardstick = ["nonprivate/entropy"] if len(self.epsilon) > 1 else []
        split = (entry.partition("/") for entry in sorted({*self.learners, *yardstick}))
        return [(learner, weights) for learner, _, weights in split if small or weights != "mmd"]

    @property
    def budgets(self) -> list[Budget]:
        return [
            Budget(epsilon, self.delta if mechanism == "gaussian" else 0.0)
            for mechanism in self.mechanism
            for epsilon in self.epsilon
        ]

    @property
    def fits(self) -> int:
        return (len(self.learners) + len(self.methods)) * len(self.budgets)

    @model_validator(mode="after")
    def _check_settings(self) -> Self:
        try:
            Settings().changed(**self.settings)
        except InputError as error:
            raise ValueError(f"settings: {error}") from None
        return self


STUDIES: dict[str, type[Cell]] = {"balance": BalanceCell, "privacy": PrivacyCell}


class Audit(Document):
    """The privacy audits."""

    runs: Whole = Field(1000, ge=200, le=100_000)
    """Fits per neighbour in the black-box audit."""
    tries: Whole = Field(720, ge=48, le=100_000)
    """Pairs tried in each search of the stability audit."""
    thorough: bool = True
    """Run every case, rather than a few for each learner and fault."""
    threads: Whole = Field(1, ge=1)
    """Cores per audit job."""


class Study(Document):
    """The top level."""

    name: Name | None = None
    """Of a run with another config: its folder under results/. By default the file's name."""
    seed: Whole = Field(0, ge=0)
    """The base of every random stream."""
    run: Annotated[list[str], _grid()[0]] | None = None
    """The scenarios to run. By default, those that the last config file defines."""
    max_size: Number = Field(2e10, gt=0)
    """The limit on fits × records over the study, where a data set counts as at least 1,000."""
    audit: Audit = Audit()
    """See below."""
    scenarios: dict[Text, dict[str, Any] | None] = Field(default_factory=dict)
    """By name. Each has `study: balance` or `study: privacy`, or `extends:` another."""
