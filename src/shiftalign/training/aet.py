"""The stages that `train` and `tune` share: from a bitext, and from frozen models to a folder."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
import torch

from shiftalign.engines.engine import Engine
from shiftalign.engines.ops import Array, Weights
from shiftalign.errors import ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.methods.attention import Attention, Extraction
from shiftalign.methods.heads import Heads, Layers
from shiftalign.methods.scores import Direction
from shiftalign.models import aet_folder
from shiftalign.models.aet_folder import AetModel, OneWay, Selection
from shiftalign.setup.attention import choice_of
from shiftalign.training import corpus as corpora
from shiftalign.training.baselines import garg, zenkel
from shiftalign.training.corpus import Corpus
from shiftalign.training.given_labels import read_labels
from shiftalign.training.labels import Labels
from shiftalign.training.module import Modules
from shiftalign.training.run import team
from shiftalign.training.run.config import TuneConfig
from shiftalign.training.run.loop import Run
from shiftalign.training.run.monitor import monitoring
from shiftalign.training.run.workspace import Workspace, digests
from shiftalign.training.sentences import Sentences
from shiftalign.training.stages import Stages

log = logging.getLogger(__name__)

MIN_PAIRS = 50
_MOST_HELD_OUT = 0.05
_N_TELLING_WORDS = 30
_TELLING_RATIO = 10
_BASELINES = {
    "add-sgd": zenkel.add_sgd,
    "mtl-fullc": garg.mtl_fullc,
    "bao-guided": zenkel.bao_guided,
}


@dataclass(frozen=True)
class Request:
    bitext: Bitext
    output: Path
    engine: Engine
    force: bool
    started: float
    """By `time.monotonic`. The budget counts from then."""
    share_cores: bool = True
    """Whether processes on one machine divide the engine's threads among them."""
    method: str = "shift-aet"
    labels: Sequence[str] = ()
    """Files of links to learn from."""


@contextmanager
def running(request: Request, config: TuneConfig, identity: Mapping[str, Any]) -> Iterator[Run]:
    """The output appears when this ends well. `identity` must not change on the way."""
    bitext, settings = request.bitext, config.model_dump()
    # On a CPU the module sees its backbone in int8, as `align` will. That has no dropout.
    exact = request.engine.exact or (request.engine.on_cpu and config.module.dropout > 0)
    is_baseline = request.method != "shift-aet"
    engine = replace(request.engine, exact=exact or is_baseline)
    with team.joined(engine, share_cores=request.share_cores) as joined:
        if not joined.leads:
            logging.getLogger("shiftalign").setLevel(logging.ERROR)
        workspace = Workspace(request.output, joined, config.minutes, request.started)
        text = [*digests(bitext.paths), bitext.encoding] if joined.leads else None
        # None for the usual, which is what a run that does not name these has.
        identity = {
            **identity,
            "--method": request.method if is_baseline else None,
            "--labels": digests(request.labels) or None,
        }
        fixed = {name: value for name, value in settings.items() if name != "checkpoints"}
        with (
            workspace.opened({"the text": text, **identity, **fixed}, force=request.force),
            monitoring(workspace.model / "logs", leads=joined.leads) as monitor,
        ):
            try:
                yield Run(config, joined, workspace, monitor)
            except torch.OutOfMemoryError as error:
                raise ShiftalignError(
                    f"{joined.engine.device} is out of memory. Lower batch_tokens, and raise "
                    "accumulate to match"
                ) from error
            if joined.leads:
                (workspace.model / "settings.toml").write_text(tomli_w.dumps(settings), "utf-8")
        if config.minutes and workspace.now() > 66 * config.minutes:
            log.warning(
                "this took %.1f minutes: the budget left next to no time for learning",
                workspace.now() / 60,
            )


def read_corpus(run: Run, bitext: Bitext) -> Corpus:
    def encode(folder: Path) -> None:
        corpora.encode(
            bitext,
            folder,
            max_words=run.config.corpus.max_words,
            max_ratio=run.config.corpus.max_ratio,
            progress=lambda n_lines: run.monitor.show(f"Reading: {n_lines:,} lines"),
        )
        read = Corpus(folder)
        _check_size(len(read), read, bitext.name)

    corpus = Corpus(run.workspace.stage("corpus", encode))
    log.info(
        "Read %s pairs; the last %s are held out for validation.",
        f"{len(corpus):,}",
        f"{len(corpus) - n_trained(corpus, run.config):,}",
    )
    if corpus.skipped:
        log.warning("%s: skipped %s", bitext.name, "; ".join(corpus.describe_skipped()))
    return corpus


def given_labels(request: Request, corpus: Corpus) -> Labels | None:
    return read_labels(request.labels, corpus) if request.labels else None


def _check_size(n_pairs: int, corpus: Corpus, name: str) -> None:
    if n_pairs < MIN_PAIRS:
        skipped = "".join(f". Skipped {what}" for what in corpus.describe_skipped())
        raise ShiftalignError(
            f"{name}: training needs at least {MIN_PAIRS} usable pairs, and has {n_pairs}{skipped}"
        )


def n_trained(corpus: Corpus, config: TuneConfig) -> int:
    return len(corpus) - min(config.corpus.validation_pairs, round(_MOST_HELD_OUT * len(corpus)))


def split(corpus: Corpus, sentences: Sentences, config: TuneConfig) -> tuple[Array, Array]:
    """The pairs to learn from and those held out, of all that the models can take."""
    usable = np.flatnonzero(sentences.usable)
    _check_size(len(usable), corpus, "of the pairs that are short enough for the model")
    # Should none of the last be usable, the one before them is held out.
    cut = min(np.searchsorted(usable, n_trained(corpus, config)), len(usable) - 1)
    return usable[:cut], usable[cut:]


def report_unusable(corpus: Corpus, sentences: Sentences) -> None:
    if n := int((~sentences.usable).sum()):
        first = corpus.pair(int(sentences.usable.argmin()))
        log.warning(
            "skipped %s with too many pieces for the model, or a side that it cannot see. "
            "The first starts with %r",
            f"{n:,}",
            " ".join(first.source)[:60],
        )


def selections(
    run: Run, select: Callable[[], dict[Direction, Selection]]
) -> dict[Direction, Selection]:
    """`select` runs only once in a run, and only on the leader."""

    def store(folder: Path) -> None:
        run.monitor.show("Selecting layers")
        found = {direction: asdict(selection) for direction, selection in select().items()}
        (folder / "selected.json").write_text(json.dumps(found))

    stored = json.loads((run.workspace.stage("layers", store) / "selected.json").read_bytes())
    return {direction: Selection(**fields) for direction, fields in stored.items()}


def check_directions(request: Request, sentences: Sentences) -> None:
    two_alike = len(sentences.translators) == 2 and sentences.same_pieces
    if request.method == "bao-guided" and not request.labels and not two_alike:
        raise ShiftalignError(
            "bao-guided needs both directions, with the same subwords: a model from 'train', a "
            "many-to-many model, or --reverse-model"
        )


def finish(
    run: Run,
    method: str,
    corpus: Corpus,
    sentences: Sentences,
    selected: Mapping[Direction, Selection],
    langs: tuple[str, str],
    given: Labels | None,
    labelling_heads: Heads | None = None,
) -> None:
    """Train the method on the frozen models, and describe the folder."""
    translators, layers = sentences.translators, {}
    for direction, found in selected.items():
        naive = Layers.penultimate(translators[direction].decoder).layers[0]
        layers[direction] = run.config.module.layer or (
            naive if method == "mtl-fullc" else found.layer
        )
    stages = Stages(run, corpus, sentences, *split(corpus, sentences, run.config), layers, given)
    if method in _BASELINES:
        weights: dict[Direction, Weights] = {
            direction: {name: x.detach().cpu().numpy() for name, x in own.items()}
            for direction, own in _BASELINES[method](stages).items()
        }
    else:
        weights = _shift_aet(stages, selected, labelling_heads)
    if run.team.leads:
        ways = {
            str(direction): OneWay(
                translator.backbone.name,
                translator.backbone.spec.fingerprint,
                translator.frame,
                selected[direction],
                layers[direction],
                weights[direction],
            )
            for direction, translator in translators.items()
        }
        aet_folder.write(AetModel(langs, ways, _telling_words(corpus), method), run.workspace.model)


def _shift_aet(
    stages: Stages, selected: Mapping[Direction, Selection], labelling_heads: Heads | None
) -> dict[Direction, Weights]:
    """Shift-Att's labels come from what was selected, unless there are `labelling_heads`."""
    translators = stages.sentences.translators
    choices = {translators[k]: labelling_heads or choice_of(v) for k, v in selected.items()}
    labels = stages.given or stages.label(Attention(choices, Extraction()), "Shift-Att")
    stages.seed()
    settings = stages.run.config.module
    modules = Modules(stages.sentences, stages.layers, labels, stages.held_out, settings)
    stages.fit(modules, labels)
    return {direction: modules.weights(direction) for direction in translators}


def _telling_words(corpus: Corpus) -> tuple[list[str], list[str]]:
    sides: tuple[Counter[str], Counter[str]] = Counter(), Counter()
    for side, counts in zip(sides, corpus.word_counts(min(len(corpus), 100_000)), strict=True):
        for k in np.flatnonzero(counts).tolist():
            side[corpus.words[k].casefold()] += int(counts[k])
    first, second = (
        [word for word, n in own.most_common(_N_TELLING_WORDS) if n > _TELLING_RATIO * other[word]]
        for own, other in (sides, sides[::-1])
    )
    return first, second
