"""Repeat the experiments of Chen et al. (2020) on a model that learned only to translate."""

import logging
import os
import re
import sys
import tomllib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click
import tomli_w
from measure import data_argument
from paper_parts import analyses, curve, guided, kyoto, statistical, table
from paper_parts.study import Budget, Study

import shiftalign
from shiftalign.training.config import TrainConfig, load

USUAL_PARTS = "trained|training|analysis|dictionary"
KYOTO_PARTS = "statistical|attention|layers"
"""On the distant pair, the paper compares only its own methods and a statistical aligner."""
KYOTO_SHARE = 0.5
"""The share of the preset's updates that the ja-en model gets. It is a judgement."""

_OTHER_PARTS: dict[str, Callable[[Study], None]] = {
    "training curve": curve.print_curve,
    "analysis layers": analyses.print_layer_selection,
    "analysis probe": analyses.print_probe,
    "analysis bleu": analyses.print_aer_against_bleu,
    "dictionary decoding": guided.print_guided_decoding,
    "t5-small": table.print_t5_table,
}
"""What prints each part that is no row of the main table, by the name that --only matches."""


def size_option(flag: str, default: int, description: str) -> Callable:
    """Return a click option for one field of `Budget`."""
    return click.option(
        flag, default=default, type=click.IntRange(1), show_default=True, help=description
    )


@click.command()
@data_argument
@click.argument("work", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--pair", default="en-fr", help="The languages. ja-en uses the Kyoto corpus. [en-fr]")
@click.option("--corpus", nargs=2, type=Path, help="The two files to train on. [Hansards]")
@click.option("--model", type=Path, help="A folder that 'train' made from the corpus. [WORK/model]")
@click.option("--preset", default="paper-cpu", show_default=True, help="The preset to train.")
@click.option("--config", type=Path, help="A TOML file of changes to the preset.")
@click.option(
    "--share",
    type=click.FloatRange(0, min_open=True),
    help=f"The share of the translation updates to train for. [1, or {KYOTO_SHARE} for Kyoto]",
)
@click.option("--minutes", type=float, help="A time budget for training.")
@click.option("--only", help="A pattern that picks parts by name, such as 'model' or 'probe|PD'.")
@click.option("--list", "lists_parts", is_flag=True, help="Only name the parts that would run.")
@click.option(
    "--part", "split", default="test", type=click.Choice(["dev", "test"]), help="The gold to score."
)
@click.option("--device", default="cpu", show_default=True)
@click.option("--threads", default=1, show_default=True)
@size_option("--baseline-updates", 800, "The updates of each trained baseline.")
@size_option("--curve-updates", 800, "The updates of each checkpoint's module.")
@size_option("--tuning-pairs", 10_000, "The pairs that those baselines and modules learn from.")
@size_option("--statistical-pairs", 450_000, "The pairs that eflomal and counts learn from.")
@size_option("--validation-pairs", 1000, "The held-out pairs for layer selection and the probe.")
@size_option("--bleu-pairs", 200, "The held-out pairs that each checkpoint translates.")
@size_option("--guided-pairs", 500, "The gold pairs that guided decoding translates.")
@size_option("--samples", 4, "SmoothGrad's noisy copies of a pair. The paper has 30.")
@size_option("--every", 1, "Score feature importance on one pair in this many.")
def main(
    data: Path,
    work: Path,
    pair: str,
    corpus: Sequence[Path] | None,
    model: Path | None,
    preset: str,
    config: Path | None,
    share: float | None,
    minutes: float | None,
    only: str | None,
    lists_parts: bool,
    split: str,
    device: str,
    threads: int,
    **sizes: int,
) -> None:
    """Train a model, print the paper's tables for it, and draw its plots in WORK.

    WORK keeps every finished model and result, so the same command goes on after a stop. After a
    change of a budget, only the results that it affects are made again. WORK/model never is.
    """
    budget, hardware = Budget(**sizes), {"device": device, "threads": threads}
    if budget.statistical_pairs < budget.tuning_pairs:
        raise click.UsageError("--statistical-pairs must be at least --tuning-pairs")
    work.mkdir(parents=True, exist_ok=True)
    if pair == kyoto.PAIR and not corpus:
        corpus = [] if lists_parts else [kyoto.segment_corpus(data, work)]
        data = kyoto.carry_gold_over(data, work)
        only, share = only or KYOTO_PARTS, share or KYOTO_SHARE
    corpus = corpus or [data / f"bitext/hansards.{lang}.xz" for lang in pair.split("-")]

    def get_model() -> Path:
        """Return the model's folder, after training the model or resuming that if need be."""
        if model:
            return model.resolve()
        arguments = {"preset": preset, "minutes": minutes, "langs": study.langs, **hardware}
        return train_model(corpus, work / "model", config, share or 1, arguments)

    study = Study(data, work, pair, corpus, split, budget, hardware, get_model)
    parts = choose_parts(study, re.compile(only or USUAL_PARTS, re.IGNORECASE))
    if not parts:
        raise click.UsageError(f"no part matches {only!r}. --list --only . names them all")
    for name, run_part in parts.items():
        if lists_parts:
            print(name)
        else:
            run_and_time(partial(run_part, study))


def choose_parts(study: Study, only: re.Pattern[str]) -> dict[str, Callable[[Study], object]]:
    """Return the parts whose names match, by name. The main table's rows make one part."""
    parts: dict[str, Callable[[Study], object]] = {}
    if only.search("model"):
        parts["model"] = lambda study: print(study.model)
    rows = []
    for row in table.list_rows(study):
        if not only.search(row.name):
            continue
        if row.needs_eflomal and not statistical.has_eflomal():
            print(f"Left out, since it needs ./run --peers: {row.title}", file=sys.stderr)
        else:
            rows.append(row)
    if rows:
        parts["\n".join(row.name for row in rows)] = partial(table.print_table, rows=rows)
    return parts | {name: part for name, part in _OTHER_PARTS.items() if only.search(name)}


def train_model(
    corpus: Sequence[Path],
    folder: Path,
    config: Path | None,
    share: float,
    arguments: dict[str, Any],
) -> Path:
    """Train a model into `folder` unless it is there, for this share of the translation updates."""
    if not folder.exists():
        settings = load(TrainConfig, arguments["preset"], config and str(config))
        changes = tomllib.loads(config.read_text("utf-8")) if config else {}
        n_updates = settings.translation.updates
        if n_updates:
            changes.setdefault("translation", {})["updates"] = max(1, round(share * n_updates))
        all_changes = folder.with_suffix(".toml")
        all_changes.write_text(tomli_w.dumps(changes))
        shiftalign.train(*corpus, output=folder, config=all_changes, **arguments)
    return folder


def run_and_time(run_part: Callable[[], object]) -> None:
    """Run a part, and report the CPU time that it took, that of other processes included."""
    seconds_before = sum(os.times()[:4])
    try:
        run_part()
    except shiftalign.ShiftalignError as error:
        raise click.ClickException(str(error)) from error
    core_minutes = (sum(os.times()[:4]) - seconds_before) / 60
    print(flush=True)
    print(f"That took {core_minutes:.2f} core-minutes.", file=sys.stderr)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("shiftalign.training").setLevel(logging.INFO)
    main()
