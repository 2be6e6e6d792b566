"""Plot AER against training for Naive-Att, Shift-Att and Shift-AET, over the kept checkpoints.

At each checkpoint the paper's method starts afresh: it selects layers by agreement on validation
pairs, labels with symmetrised Shift-Att, and trains a module. That module has a short budget, so
the last point may lie above the table's Shift-AET.
"""

import shutil
import tomllib
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from measure import print_header, print_row

from paper_parts.analyses import validation_agreement
from paper_parts.links import align_gold
from paper_parts.statistical import published_links
from paper_parts.study import Study
from shiftalign.backbones.loading import load_backbone
from shiftalign.folders import translation_folder
from shiftalign.folders.translation_folder import Selection
from shiftalign.methods.directions import directed_models

_METHODS = ("Naive-Att", "Shift-Att", "Shift-AET")
_AER_TICKS = (3, 5, 7, 10, 15, 20, 30, 50, 70, 100)


def print_curve(study: Study) -> None:
    """Print each checkpoint's symmetrised AER, and draw it in training.png."""
    checkpoints = sorted(study.model.glob("checkpoints/*"), key=lambda path: int(path.name))
    if not checkpoints:
        raise click.ClickException(f"{study.model} was trained without keeping checkpoints")
    settings = tomllib.loads((study.model / "settings.toml").read_text())["translation"]
    millions_per_update = settings["batch_tokens"] * settings["accumulate"] / 1e6
    budget = study.budget
    inputs = [study.model_digest, study.corpus_digest, study.gold.digest]
    inputs += [budget.validation_pairs, budget.tuning_pairs, budget.curve_updates]

    print_header(["Update", "million subwords, with padding", "layers", "agreement", *_METHODS])
    points = {}
    for checkpoint in checkpoints:
        update = int(checkpoint.name)
        measure = partial(_measure_checkpoint, study, checkpoint)
        point = study.cached(f"checkpoint-{update}", inputs, measure)
        points[update * millions_per_update] = point
        print_row([update, update * millions_per_update, *point.values()])
    _draw(study, points)


def _measure_checkpoint(study: Study, checkpoint: Path) -> dict[str, Any]:
    """Return a checkpoint's selected layers, their agreement, and each method's AER."""
    # A stopped run of `tune` goes on only if its model has the same path.
    untuned = study.path(f"checkpoint-{checkpoint.name}", study.model_digest)
    untuned.mkdir(exist_ok=True)
    layers, agreement = _write_model_folder(study, checkpoint, untuned)
    model = study.tune(untuned, "shift-aet", {"updates": study.budget.curve_updates})
    point = {"layers": "{}, {}".format(*layers), "agreement": agreement}
    for title in _METHODS:
        links = align_gold(study, model, {"method": title.lower()})
        point[title] = links.error_rates(study.gold.links)["merged"]
    for folder in untuned, model:  # Each holds a whole copy of the checkpoint.
        shutil.rmtree(folder)
    return point


def _write_model_folder(
    study: Study, checkpoint: Path, folder: Path
) -> tuple[tuple[int, int], float]:
    """Write a checkpoint as a model folder, and return its selected layers and their agreement.

    Given a bare model, `tune` would choose single heads, which the paper does not. Given a folder,
    it reads the folder's layers. It ignores the folder's module, which is the final model's.
    """
    final = translation_folder.load(study.model)
    # A checkpoint has the subfolder 'both', or else 'forward' and 'reverse'.
    first, *others = (
        load_backbone(str(path), study.engine) for path in sorted(checkpoint.iterdir())
    )
    models = directed_models(first, others[0] if others else None, final.langs)
    agreements = validation_agreement(study, models)
    layers = max(agreements, key=agreements.__getitem__)
    directions = {
        model.direction: replace(
            final.directions[model.direction],
            model=model.backbone.name,
            fingerprint=model.backbone.config.fingerprint,
            digest=model.backbone.config.digest,
            selection=Selection(layer),
        )
        for model, layer in zip(models, layers, strict=True)
    }
    translation_folder.write(replace(final, directions=directions), folder)
    return layers, agreements[layers]


def _draw(study: Study, points: dict[float, dict[str, Any]]) -> None:
    """Draw a line for each method, and a level line for each aligner with published links."""
    figure = Figure((6.4, 4.2), layout="constrained")
    axes = figure.add_subplot(
        xlabel="Million subwords read in each direction, with padding",
        ylabel=f"Symmetrised AER on {study.split} {study.pair}, %",
        xscale="log",
        yscale="log",
    )
    axes.set_yticks(_AER_TICKS, map(str, _AER_TICKS))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    for title in _METHODS:
        axes.plot(list(points), [point[title] for point in points.values()], "o-", label=title)
    for (title, links), style in zip(published_links(study).items(), ("--", ":"), strict=False):
        rate = links.error_rates(study.gold.links)["merged"]
        axes.axhline(rate, color="black", linestyle=style, label=f"{title}, {rate:.1f}")
    axes.autoscale()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper")
    figure.savefig(study.work / "training.png", dpi=100)
