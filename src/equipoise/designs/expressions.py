"""Users' formulas, evaluated on arrays by simpleeval with only arithmetic allowed."""

import ast
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import special
from simpleeval import FunctionNotDefined, InvalidExpression, NameNotDefined, SimpleEval

from equipoise.arrays import Array
from equipoise.errors import InputError, suggest

MAX_LENGTH = 2000


def _numeric(function: Callable[..., Any], arguments: int) -> Callable[..., Array]:
    """Floats in and out, and no further argument, which numpy would take as an output."""

    def call(*values: Any) -> Array:
        if len(values) != arguments:
            raise TypeError(f"a function got {len(values)} arguments where it takes {arguments}")
        return np.asarray(function(*(np.asarray(value, float) for value in values)), float)

    return call


_OPERATORS = {
    node: _numeric(function, 2)
    for node, function in {
        ast.Add: np.add,
        ast.Sub: np.subtract,
        ast.Mult: np.multiply,
        ast.Div: np.divide,
        ast.Pow: np.power,
        ast.Lt: np.less,
        ast.LtE: np.less_equal,
        ast.Gt: np.greater,
        ast.GtE: np.greater_equal,
        ast.Eq: np.equal,
        ast.NotEq: np.not_equal,
    }.items()
} | {ast.USub: _numeric(np.negative, 1), ast.UAdd: _numeric(np.positive, 1)}
_NODES = (ast.Expr, ast.Name, ast.Constant, ast.UnaryOp, ast.BinOp, ast.Compare, ast.Call)
FUNCTIONS = {
    **{
        name: _numeric(getattr(np, name), 1)
        for name in ("exp", "log", "sqrt", "sin", "cos", "tanh", "abs", "sign", "floor")
    },
    "expit": _numeric(special.expit, 1),
    "min": _numeric(np.minimum, 2),
    "max": _numeric(np.maximum, 2),
    "where": _numeric(np.where, 3),
}


def distributions(normal: Callable[[], Array]) -> dict[str, Callable[..., Array]]:
    """Distributions as increasing maps of a standard normal, so that a copula can link them."""

    def uniform() -> Array:
        return special.ndtr(normal())

    def spread(sd: Array) -> Array:
        return np.where(sd >= 0, sd, np.nan) * normal()

    return {
        "normal": _numeric(lambda mean, sd: mean + spread(sd), 2),
        "lognormal": _numeric(lambda mean, sd: np.exp(mean + spread(sd)), 2),
        "uniform": _numeric(lambda low, high: low + (high - low) * uniform(), 2),
        "bernoulli": _numeric(
            lambda p: np.where((p >= 0) & (p <= 1), uniform() > 1 - p, np.nan), 1
        ),
        "exponential": _numeric(lambda mean: -mean * special.log_ndtr(-normal()), 1),
        "gamma": _numeric(lambda shape, scale: scale * special.gammaincinv(shape, uniform()), 2),
        "beta": _numeric(lambda a, b: special.betaincinv(a, b, uniform()), 2),
        "student": _numeric(lambda freedom: special.stdtrit(freedom, uniform()), 1),
    }


def evaluate(
    key: str, formula: str, names: Mapping[str, Any], n: int, **functions: Callable[..., Array]
) -> Array:
    """The formula's n finite values. `key` says in a message where the formula came from."""
    known = {"pi": np.pi, **names}
    evaluator = SimpleEval(_OPERATORS, FUNCTIONS | functions, known)
    evaluator.nodes = {node: evaluator.nodes[node] for node in _NODES}
    try:
        tree = _parse(formula)
        with np.errstate(all="ignore"):
            values = np.asarray(evaluator.eval(formula, tree), float) + np.zeros(n)
    except NameNotDefined as error:
        problem = f"unknown name {error.name!r}; {suggest(error.name, known)}"
    except FunctionNotDefined as error:
        problem = f"unknown function {error.func_name!r}; "
        problem += suggest(error.func_name, evaluator.functions)
    except InvalidExpression:
        problem = "only + - * / **, one comparison and functions are allowed (write ** for a power)"
    except SyntaxError as error:
        problem = error.msg
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        problem = str(error)
    else:
        if np.isfinite(values).all():
            return values
        problem = "it gives missing or infinite values"
    raise InputError(f"{key}: in {formula[:80]!r}: {problem}")


def _parse(formula: str) -> ast.expr:
    if len(formula) > MAX_LENGTH:
        raise ValueError(f"it is longer than {MAX_LENGTH} characters")
    tree = ast.parse(" ".join(formula.split()), mode="eval").body
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare) and len(node.ops) > 1:
            raise ValueError("write a < x < b as (a < x) * (x < b)")
        if isinstance(node, ast.Constant) and not isinstance(node.value, int | float):
            raise ValueError(f"{node.value!r} is not a number")
    return tree
