"""Redo the paper's analyses: layer selection, the identifiability probe, and AER against BLEU."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from measure import print_header, print_row

import shiftalign
from paper_parts.study import GoldSet, Study
from shiftalign.backbones.directed import DirectedModel
from shiftalign.folders import translation_folder
from shiftalign.formats.bitext import Bitext
from shiftalign.jobs.analyze.sample import fit_to_models, read_sample
from shiftalign.methods.directions import find_directions
from shiftalign.methods.layer_selection import attention_reader, layer_agreement
from shiftalign.methods.models import open_translation_model
from shiftalign.methods.shift_att import SHIFTED

Tables = dict[str, list[dict[str, Any]]]
"""The tables of an analysis by name, each as a list of rows."""


def validation_agreement(study: Study, models: list[DirectedModel]) -> dict[tuple[int, int], float]:
    """Return the paper's criterion on validation pairs, for each (forward layer, reverse layer)."""
    text = study.validation_text(study.budget.validation_pairs)
    pairs = fit_to_models(read_sample(Bitext(str(text))), models).pairs
    forward, reverse = (attention_reader(model)(pairs) for model in models)
    return layer_agreement(forward, reverse, SHIFTED)


def layer_report(study: Study, gold: GoldSet, plot: Path | None = None) -> Tables:
    """Return the AER of each layer and head on a gold set."""
    analyze = partial(shiftalign.analyze_layers, gold.text, gold=gold.links_path)
    return _run_analysis(study, "layers", [gold.digest], analyze, plot)


def print_layer_selection(study: Study) -> None:
    """Print how well the layers agree on validation pairs, which needs no gold, and their AER."""

    def agreement_rows() -> list[list[float]]:
        """Return a row for each forward layer, with its agreement with each reverse layer."""
        opened = open_translation_model(study.model, study.engine)
        models = find_directions(opened, None, None, study.engine).models
        agreements = validation_agreement(study, models)
        layers = range(1, models[0].decoder.n_layers + 1)
        return [[agreements[forward, reverse] for reverse in layers] for forward in layers]

    inputs = [study.model_digest, study.corpus_digest, study.budget.validation_pairs]
    rows = study.cached("agreement", inputs, agreement_rows)
    reverse_titles = (f"reverse layer {layer}" for layer in range(1, len(rows) + 1))
    print_header(["Agreement on validation pairs, %", *reverse_titles])
    for layer, row in enumerate(rows, 1):
        print_row([f"forward layer {layer}", *row])
    print()
    directions = translation_folder.load(study.model).directions
    _print_rows(
        [
            {key: row[key] for key in ("direction", "layer", "aer_shifted", "aer_unshifted")}
            | {"selected": row["layer"] == directions[row["direction"]].selection.layer or ""}
            for row in layer_report(study, study.gold, study.work / "layers.png")["layers"]
        ]
    )


def print_probe(study: Study) -> None:
    """Print how often each layer's state identifies its input and its output subword."""
    text = study.validation_text(study.budget.validation_pairs)
    analyze = partial(shiftalign.analyze_probe, text)
    tables = _run_analysis(study, "probe", [text.name], analyze, study.work / "probe.png")
    _print_rows(tables["probe"])


def print_aer_against_bleu(study: Study) -> None:
    """Print each kept checkpoint's BLEU on validation pairs, and the AER of each of its layers."""
    text, gold = study.validation_text(study.budget.bleu_pairs), study.gold
    analyze = partial(shiftalign.analyze_curve, gold.text, gold=gold.links_path, validation=text)
    inputs = [gold.digest, text.name]
    _print_rows(_run_analysis(study, "bleu", inputs, analyze, study.work / "bleu.png")["curve"])


def _run_analysis(
    study: Study,
    name: str,
    inputs: list[object],
    analyze: Callable[..., shiftalign.AnalysisReport],
    plot: Path | None,
) -> Tables:
    """Run an analysis of the study's model unless its result is kept, and copy out its plot."""
    inputs = [study.model_digest, *inputs]
    kept_plot = study.path(name, inputs, ".png")
    arguments = {"model": study.model, "langs": study.langs, "plot": kept_plot, **study.hardware}
    tables = study.cached(name, inputs, lambda: analyze(**arguments).as_json())
    if plot:
        shutil.copyfile(kept_plot, plot)
    return tables


def _print_rows(rows: list[dict[str, Any]]) -> None:
    """Print the rows of an analysis as a Markdown table."""
    print_header(list(rows[0]))
    for row in rows:
        print_row(row.values())
