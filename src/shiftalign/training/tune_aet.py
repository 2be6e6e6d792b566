"""`shiftalign tune` with no gold: a method that learns on a pretrained translation model."""

import logging

import numpy as np

from shiftalign.errors import ShiftalignError
from shiftalign.methods.heads import Heads, Layers
from shiftalign.methods.scores import Direction
from shiftalign.models.aet_folder import Selection
from shiftalign.settings import Settings
from shiftalign.setup.attention import MAX_SAMPLE_PAIRS, AttentionSetup
from shiftalign.setup.directions import find_directions
from shiftalign.setup.loading import load_model
from shiftalign.training import aet
from shiftalign.training.run.config import TuneConfig
from shiftalign.training.sentences import Sentences

log = logging.getLogger(__name__)


def tune(
    request: aet.Request,
    config: TuneConfig,
    model: str,
    reverse_model: str | None,
    langs: tuple[str, str] | None,
) -> bool:
    """False in all but the leading process."""
    identity = {"--model": [model, reverse_model], "--langs": langs and list(langs)}
    with aet.running(request, config, identity) as run:
        loaded = load_model(model, run.team.engine)
        if not loaded.translates:
            raise ShiftalignError(
                f"{model} is an encoder, which is tuned with --gold. Without gold, give a "
                "translation model, such as google-t5/t5-small"
            )
        directions = find_directions(loaded, reverse_model, langs)
        for translator in directions.translators:
            Layers((config.module.layer or 1,)).check(translator.decoder, translator.backbone.name)
        corpus = aet.read_corpus(run, request.bitext)
        sentences = Sentences(corpus, directions.translators)
        given = aet.given_labels(request, corpus)
        aet.check_directions(request, sentences)
        aet.report_unusable(corpus, sentences)

        def select() -> dict[Direction, Selection]:
            trained = aet.split(corpus, sentences, config)[0]
            drawn = np.random.default_rng(config.seed).permutation(trained)[: 2 * MAX_SAMPLE_PAIRS]
            sample = [corpus.pair(k) for k in drawn.tolist()]
            directions.check_sides(sample)
            choices = AttentionSetup(directions, Settings(method="shift-att")).choices(sample)
            # The deepest of those layers knows most about the words so far.
            return {
                t.direction: Selection(max(c.layers), str(c) if isinstance(c, Heads) else None)
                for t, c in choices.items()
            }

        selected = aet.selections(run, select)
        aet.finish(run, request.method, corpus, sentences, selected, directions.langs, given)
    return run.team.leads
