"""The `equipoise` command. Each subcommand imports only what it runs."""

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from equipoise import __version__
from equipoise.errors import InputError
from equipoise.files import atomic, csv_text, write_csv

_LARGE_BYTES = 20_000_000
_log = logging.getLogger("equipoise")
_FILE = click.Path(dir_okay=False, path_type=Path)
_encoding = click.option("--encoding", default="utf-8", help="Of a text file, such as cp1252.")
_decimal = click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark.")


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"show_default": True, "max_content_width": 100})
@click.version_option(__version__)
def main() -> None:
    """Balancing weights for treatment effects and for private treatment rules."""


def _names(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str]:
    import csv

    return [name.strip() for row in csv.reader(given) for name in row if name.strip()]


def _penalty(_: click.Context, __: click.Parameter, given: str) -> float | str:
    return given if given == "cv" else click.FLOAT(given)


@main.command()
@click.argument("data", type=_FILE)
@click.option("--outcome", required=True, help="The outcome column.")
@click.option("--treatment", required=True, help="The treatment column.")
@click.option("--covariates", multiple=True, callback=_names, help="a,b,c  [default: all others]")
@click.option("--categorical", multiple=True, callback=_names, help="Numbers that are codes.")
@click.option("--treated", help="The treated arm's label, unless it is 1, true or yes.")
@click.option("--estimand", default="ate", help="ate or att.")
@click.option("--target", default="population", help="Of the intervals: population or sample.")
@click.option("--scheme", default="regressor", help="regressor, covariate or covariate_normalized.")
@click.option("--loss", default="squared", help="squared, entropy, calibrated or power.")
@click.option("--basis", default="linear", help="linear, polynomial or fourier.")
@click.option("--degree", default=2, help="Of the polynomial basis.")
@click.option("--features", default=80, help="Of the Fourier basis.")
@click.option("--penalty", default="0", callback=_penalty, help="λ, or cv. 0 balances exactly.")
@click.option("--folds", default=1, help="For cross-fitting.")
@click.option("--seed", default=0, type=click.IntRange(0), help="Of folds and Fourier features.")
@click.option("--standardize/--no-standardize", default=True)
@click.option("--drop-missing", is_flag=True, help="Drop rows with missing or infinite values.")
@_decimal
@_encoding
@click.option("--json", "json_path", type=_FILE, help="Write everything as JSON.")
@click.option("--weights", "weights_path", type=_FILE, help="Write one weight per row as CSV.")
@click.option("--love-plot", "plot_path", type=_FILE, help="Write a Love plot: .png, .pdf, .svg.")
def estimate(
    data: Path,
    encoding: str,
    json_path: Path | None,
    weights_path: Path | None,
    plot_path: Path | None,
    **settings: Any,
) -> None:
    """Estimate a treatment effect from the table DATA. The output is not private."""
    import pandas as pd

    from equipoise.api import presentation
    from equipoise.api.effect import estimate_effect
    from equipoise.api.reading import read_typed

    _require_distinct(data, json_path, weights_path, plot_path)
    _show_progress(data)
    if plot_path and plot_path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"the Love plot {plot_path} must end in .png, .pdf or .svg")
    settings["covariates"] = settings["covariates"] or None
    header = [settings["outcome"], settings["treatment"]]
    effect = estimate_effect(read_typed(data, header, settings["decimal"], encoding), **settings)
    # Every file is finished before any of them appears.
    with ExitStack() as files:
        if json_path:
            text = presentation.as_json(effect, settings)
            files.enter_context(atomic(json_path)).write_text(text, "utf-8")
        if weights_path:
            rows = pd.DataFrame(
                {"row": range(1, len(effect.weights) + 1), "weight": effect.weights}
            )
            write_csv(files.enter_context(atomic(weights_path)), rows)
        if plot_path:
            scratch = files.enter_context(atomic(plot_path))
            presentation.love_plot(effect, scratch, settings["standardize"])
    click.echo(presentation.as_text(effect, settings))


@main.command()
@click.argument("data", type=_FILE)
@click.option("--spec", required=True, type=_FILE, help="The YAML file of public facts.")
@click.option("-o", "--output", type=_FILE, help="Where to write the rule.")
@click.option("--ledger", type=_FILE, help="The budget's ledger, in place of the spec's.")
@click.option("--dry-run", is_flag=True, help="Show the calibration, and spend nothing.")
@_encoding
def release(
    data: Path, spec: Path, output: Path | None, ledger: Path | None, dry_run: bool, encoding: str
) -> None:
    """Fit a differentially private treatment rule to the table DATA."""
    from equipoise.api.release import release as run

    if output is None and not dry_run:
        raise InputError("name the rule's file with -o, or ask for a --dry-run")
    _show_progress(data)
    certificate, balance = run(data, spec, None if dry_run else output, ledger, encoding)
    click.echo(
        "Learner: {learner}, with {weights} weights and {mechanism} noise\n"
        "Guarantee: epsilon = {epsilon:g}, delta = {delta:g}, per row\n"
        "S = {stability:.6g}, noise scale = {noise_scale:.6g}".format(**certificate)
    )
    click.echo("Dry run: nothing was spent or written." if dry_run else f"Wrote {output}.")
    click.echo(balance.summary())


@main.command()
@click.argument("rule", type=_FILE)
@click.argument("data", type=_FILE)
@click.option("-o", "--output", type=_FILE, help="A CSV file.  [default: standard output]")
@_decimal
@_encoding
def apply(rule: Path, data: Path, output: Path | None, decimal: str | None, encoding: str) -> None:
    """Add to the table DATA a column `recommended`: 1 where RULE would treat, else 0."""
    from equipoise.api.release import apply_rule

    _require_distinct(rule, data, output)
    _show_progress(data)
    table, filled = apply_rule(rule, data, decimal, encoding)
    _log.info("Writing the recommendations")
    if output:
        write_csv(output, table)
    else:
        click.echo(csv_text(table), nl=False)
    for name, count in filled.items():
        click.echo(f"Note: {count} empty cells of {name!r} took its fill value.", err=True)


@main.group()
def ledger() -> None:
    """The record of privacy budget spent on one set of records."""


@ledger.command("create")
@click.argument("path", type=_FILE)
@click.option("--epsilon", required=True, type=float, help="The total ε for all releases.")
@click.option("--delta", default=0.0, help="The total δ for all releases.")
def create_ledger(path: Path, epsilon: float, delta: float) -> None:
    """Make a ledger with its total budget."""
    from equipoise.api.ledger import create

    click.echo(create(path, epsilon, delta).summary())


@ledger.command("show")
@click.argument("path", type=_FILE)
def show_ledger(path: Path) -> None:
    """List a ledger's releases and what is left."""
    from equipoise.api.ledger import read

    balance = read(path)
    for spent in balance.releases:
        click.echo(f"{spent.time}  epsilon {spent.epsilon:g}  delta {spent.delta:g}  {spent.rule}")
    click.echo(balance.summary())


@main.command()
@click.argument("directory", type=click.Path(file_okay=False, path_type=Path))
def init(directory: Path) -> None:
    """Write a study folder in which `snakemake --cores N` runs."""
    from equipoise.study.template import write_study

    write_study(directory)
    click.echo(f"Wrote {directory}. Edit config/config.yaml there, and run: snakemake --cores 2")


@main.command()
@click.argument("scenario")
@click.argument("replication", type=click.IntRange(0))
@click.option("--configfile", multiple=True, type=_FILE, help="As given to snakemake.")
def replay(scenario: str, replication: int, configfile: tuple[Path, ...]) -> None:
    """Run one replication of SCENARIO again, and print its rows. Exceptions are not caught."""
    from equipoise.study.replay import replay as run

    click.echo(csv_text(run(scenario, replication, configfile)), nl=False)


def _show_progress(data: Path) -> None:
    """Name each stage on standard error, if the file is large enough to take a while."""
    if data.is_file() and data.stat().st_size > _LARGE_BYTES:
        logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
        _log.setLevel(logging.INFO)


def _require_distinct(*paths: Path | None) -> None:
    given = [path.resolve() for path in paths if path]
    for path in given:
        if given.count(path) > 1:
            raise InputError(f"{path.name} is named twice; an output would overwrite it")
