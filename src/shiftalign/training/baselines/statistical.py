"""Train a statistical aligner. Thot runs its own EM, so there is no budget and no checkpoint."""

import sys
from collections.abc import Iterator

from shiftalign.backbones import thot
from shiftalign.folders import statistical_folder
from shiftalign.folders.translation_folder import UNNAMED
from shiftalign.methods.table import resolve
from shiftalign.reporting import LineReport, progress_bar
from shiftalign.text.words import Pair, refusal
from shiftalign.training.request import TrainingRequest


def train(request: TrainingRequest) -> None:
    bitext, schedule = request.bitext, resolve("methods", request.method.loader).schedule
    report = LineReport(bitext.name, "learned from", strict=False, unit=bitext.unit)

    def pairs() -> Iterator[Pair]:
        for number, row in enumerate(bitext, 1):
            pair = bitext.words(row)
            report.check(number, row.error or refusal(pair), ())
            yield pair

    with progress_bar("Training", shown=sys.stderr.isatty()) as show:
        model = thot.learn(schedule, pairs(), request.engine.threads, show)
    report.close()
    statistical_folder.save(model, request.langs or UNNAMED, request.output)
