"""Train a statistical aligner. Thot runs its own EM, so there is no budget and no checkpoint."""

import sys
from collections.abc import Iterator

from shiftalign.backbones import thot
from shiftalign.folders import statistical_folder
from shiftalign.folders.destination import check_destination
from shiftalign.folders.translation_folder import UNNAMED
from shiftalign.formats.outputs import locked
from shiftalign.methods.models import folder_files
from shiftalign.methods.table import resolve
from shiftalign.reporting import LineReport, progress_bar
from shiftalign.text.words import Pair, refusal
from shiftalign.training.request import TrainingRequest


def train(request: TrainingRequest) -> None:
    bitext, schedule = request.bitext, resolve("methods", request.method.loader).schedule
    report = LineReport(bitext.name, "learned from", strict=False, unit=bitext.unit)

    def pairs() -> Iterator[Pair]:
        for row in bitext:
            pair = bitext.words(row)
            report.check(row.line, row.error or refusal(pair), ())
            yield pair

    output = request.output.resolve()
    with locked(output.with_name(f"{output.name}.partial.lock"), str(request.output)):
        with progress_bar("Training", shown=sys.stderr.isatty()) as show:
            model = thot.learn(schedule, pairs(), request.engine.threads, show)
        report.close()
        # Again, since something may have been put there meanwhile.
        check_destination(request.output, folder_files(), force=request.force)
        statistical_folder.save(model, request.langs or UNNAMED, request.output)
