"""The command `shiftalign filter`, which calls `Filter.filter_file`."""

from typing import TYPE_CHECKING, Any

import click

from shiftalign.cli import options
from shiftalign.cli.reporting import progress_bars
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.jobs.filter.policy import RULES

if TYPE_CHECKING:
    from shiftalign.aligner import Aligner

log = logger_for(__name__)

_HIDDEN_OPTIONS = (*options.METHOD_DETAILS, "samples")
_DEFAULT_CUTOFFS = ", ".join(
    f"{rule.name}={rule.cutoff}" for rule in RULES.values() if rule.cutoff is not None
)


@click.command("filter", epilog=f"Checks: {', '.join(RULES)}.")
@options.bitext
@click.option("--raw", is_flag=True, help="The text is not tokenised. Both kinds work without it.")
@click.option(
    "-o",
    "--output",
    multiple=True,
    metavar="KEPT",
    help="Write the kept pairs here. For two files, give a stem, or give this twice. "
    "[standard output]",
)
@click.option("--rejected", multiple=True, metavar="FILE", help="Write the other pairs likewise.")
@click.option(
    "--reasons", metavar="FILE", help="List why each was rejected, as TSV, CSV, xlsx or JSONL."
)
@click.option("--report", metavar="FILE", help="Write an HTML page with counts and examples.")
@click.option("--skip", multiple=True, metavar="CHECK", help="Turn a check off.")
@click.option(
    "--cutoff",
    multiple=True,
    metavar="CHECK=N",
    help=f"Set a check's cut-off. A higher one keeps more. [{_DEFAULT_CUTOFFS}]",
)
@options.resume
@options.ray
@options.with_aligner(*_HIDDEN_OPTIONS, "learning")
def filter_pairs(
    aligner: "Aligner",
    input_path: str,
    target_path: str | None,
    skip: tuple[str, ...],
    cutoff: tuple[str, ...],
    address: str | None,
    **arguments: Any,
) -> None:
    """Keep a corpus's good pairs, and say what is wrong with the others.

    INPUT and TARGET are as for 'align'. Records come out unchanged, in the input's format.
    """
    from shiftalign.jobs.filter.filter import Filter

    cutoffs = dict(map(_parse_cutoff, cutoff))
    pair_filter = Filter(aligner, langs=aligner.spec.langs, skip=skip, cutoffs=cutoffs)
    with progress_bars(next(iter(arguments["output"]), "-")) as progress:
        summary = pair_filter.filter_file(
            input_path, target_path, ray=address, progress=progress, **arguments
        )
    log.info("%s", summary)
    if summary.n_rejected and not any(arguments[name] for name in ("rejected", "reasons")):
        log.info("To see what was rejected, add --rejected FILE, or --reasons FILE for why.")


# The checks were not fitted to what these options give, so the help leaves them out. They still
# work, because an unfinished run can be resumed only with the options that it began with.
for _parameter in filter_pairs.params:
    if isinstance(_parameter, click.Option) and _parameter.name in _HIDDEN_OPTIONS:
        _parameter.hidden = True


def _parse_cutoff(text: str) -> tuple[str, float]:
    """Return the check's name and the number from an option's value such as 'added=0.8'."""
    name, _, value = text.partition("=")
    try:
        return name.strip(), float(value)
    except ValueError as error:
        raise ShiftalignError(
            f"--cutoff takes a check and a number, as in added=0.8; not {text!r}"
        ) from error
