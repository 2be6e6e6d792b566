"""`shiftalign train`: the paper's whole pipeline, from a parallel corpus alone."""

import logging
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from shiftalign.analysis.selection import attender, layer_agreement
from shiftalign.engines.engine import Engine
from shiftalign.engines.ops import Array
from shiftalign.methods.attention import Extraction
from shiftalign.methods.heads import Heads
from shiftalign.methods.scores import Direction
from shiftalign.models import cache, convert
from shiftalign.models.aet_folder import Selection
from shiftalign.models.backbone import Backbone
from shiftalign.models.directed import DirectedModel
from shiftalign.models.languages import frames
from shiftalign.pipeline import plan
from shiftalign.training import aet, marian, subwords
from shiftalign.training.corpus import Corpus
from shiftalign.training.counting import count_guide, piece_vectors
from shiftalign.training.run.batches import Batches
from shiftalign.training.run.config import TrainConfig
from shiftalign.training.run.loop import Run, fit
from shiftalign.training.sentences import Sentences
from shiftalign.training.translation import Translation

log = logging.getLogger(__name__)

_POOR_AGREEMENT = 50
_TRANSLATION_SHARE = 0.89  # Of the time that is left when it starts.

_SHARE_BEFORE_A_BASELINE = 0.7

_Networks = dict[str, tuple[Any, Any]]
"""A model and its tokenizer, for 'both' or for 'forward' and 'reverse'."""


def train(
    request: aet.Request, config: TrainConfig, langs: tuple[str, str], echo: Callable[[str], None]
) -> bool:
    """`echo` gets the table of layers. False in all but the leading process."""
    names = ["both"] if config.model.shared else ["forward", "reverse"]
    with aet.running(request, config, {"--langs": list(langs)}) as run:
        corpus, model = aet.read_corpus(run, request.bitext), run.workspace.model
        given = aet.given_labels(request, corpus)
        if not run.team.leaders((model / names[-1]).exists()):
            _learn_to_translate(run, config, corpus, langs, request.method)
        networks = {name: convert.load(str(model / name)) for name in names}
        sentences = _sentences(corpus, networks, langs, run.team.engine)
        del networks
        held_out = aet.split(corpus, sentences, config)[1]
        selected = aet.selections(run, lambda: _select(corpus, sentences, held_out, echo))
        aet.finish(
            run, request.method, corpus, sentences, selected, langs, given, _guided_heads(config)
        )
    for name in names if run.team.leads else ():
        with suppress(OSError):  # Only so that the first `align` starts as fast as the others.
            cache.converted(str(request.output / name), quantized=request.engine.quantized)
    return run.team.leads


def _learn_to_translate(
    run: Run, config: TrainConfig, corpus: Corpus, langs: tuple[str, str], method: str
) -> None:
    settings, workspace = config.translation, run.workspace
    counts = corpus.word_counts(aet.n_trained(corpus, config))
    run.monitor.show("Learning subwords")
    pieces = workspace.stage(
        "subwords",
        lambda folder: subwords.learn(corpus.words, counts.sum(0), config.subwords, folder),
    )
    networks = _new_networks(config, pieces, langs)
    # Only their vocabularies and frames are read.
    sentences = _sentences(corpus, networks, langs, replace(run.team.engine, exact=True))
    aet.report_unusable(corpus, sentences)
    trained, held_out = aet.split(corpus, sentences, config)
    guide = None
    if config.guide.weight:
        guide = count_guide(run, corpus, counts, trained, sentences.lengths, config.guide.pairs)
        for model, tokenizer in networks.values():
            shape = len(tokenizer), config.model.width
            embeddings = piece_vectors(guide, sentences, counts, shape, config.seed)
            marian.start_from(model, embeddings, config.guided_layer)
    models = {name: model.to(run.team.engine.device) for name, (model, _) in networks.items()}
    task = Translation(models, corpus, sentences, held_out, guide, config, run.team.engine)
    log.info(
        "Training %s of %s weights and %s pieces, on %s%s.",
        "one model for both directions," if len(models) == 1 else "a model for each direction,",
        f"{sum(x.numel() for x in task.parameters.values()) // len(models):,}",
        f"{len(next(iter(networks.values()))[1]):,}",
        run.team.engine.device,
        f" in {run.team.size} processes" * (run.team.size > 1),
    )

    def save(parent: Path) -> None:
        for name, network in networks.items():
            if not (parent / name).exists():
                workspace.make_whole(parent / name, partial(marian.save, *network))

    def keep(update: int) -> None:
        if config.checkpoints.keep:
            save(workspace.model / "checkpoints" / f"{update:06}")

    batches = Batches(trained, sentences.lengths, settings.batch_tokens, config.seed)
    share = _TRANSLATION_SHARE if method == "shift-aet" else _SHARE_BEFORE_A_BASELINE
    fit(run, task, settings, batches, workspace.deadline("translation", share), keep)
    if run.team.leads:
        save(workspace.model)
    run.team.wait()


def _new_networks(config: TrainConfig, pieces: Path, langs: tuple[str, str]) -> _Networks:
    source, target = langs[:1], langs[1:]
    ways = {"forward": (source, target), "reverse": (target, source)}
    networks = {}
    torch.manual_seed(config.seed)
    for name, codes in ({"both": (langs, langs)} if config.model.shared else ways).items():
        with tempfile.TemporaryDirectory() as scratch:
            tokenizer = subwords.tokenizer(pieces, Path(scratch), *codes)
        model = marian.build(config.model, len(tokenizer), config.translation.dropout)
        networks[name] = model.train(), tokenizer
    return networks


def _sentences(
    corpus: Corpus, networks: Mapping[str, Any], langs: tuple[str, str], engine: Engine
) -> Sentences:
    translators = []
    for name, network in networks.items():
        backbone = Backbone.load(network, engine)
        found = frames(backbone.spec.languages, langs, name)
        translators += [DirectedModel(backbone, found[k], reverse=k) for k in sorted(found)]
    return Sentences(corpus, translators)


def _guided_heads(config: TrainConfig) -> Heads | None:
    heads = tuple((config.guided_layer, head + 1) for head in range(config.guide.heads))
    return Heads(heads, geometric=False) if config.guide.weight else None


def _select(
    corpus: Corpus, sentences: Sentences, held_out: Array, echo: Callable[[str], None]
) -> dict[Direction, Selection]:
    forward, reverse = sentences.translators.values()
    vocabularies = [(forward.backbone.source_vocabulary, forward.backbone.target_vocabulary)]
    plans = (plan(corpus.pair(k), vocabularies, forward.capacity) for k in held_out.tolist())
    pairs = [part for planned in plans for part in planned.parts]
    table = layer_agreement(attender(forward)(pairs), attender(reverse)(pairs), Extraction())
    best, layers = max(table, key=table.__getitem__), range(1, forward.decoder.n_layers + 1)
    lines = [
        f"Agreement of the two directions on {len(pairs):,} held-out pairs, in percent of links:",
        "forward \\ reverse" + "".join(f"{b:>7}" for b in layers),
        *(f"{a:>17}" + "".join(f"{table[a, b]:>7.1f}" for b in layers) for a in layers),
        f"Selected: forward layer {best[0]}, reverse layer {best[1]}.",
    ]
    echo("\n".join(lines))
    if table[best] < _POOR_AGREEMENT:
        log.warning(
            "the two directions agree on only %.0f%% of links, so this model will align poorly. "
            "Train for longer, and check that the corpus is parallel line for line",
            table[best],
        )
    return {"forward": Selection(best[0]), "reverse": Selection(best[1])}
