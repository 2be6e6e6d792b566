"""Make all of the tagger's training examples, in shards that a stopped run need not make again."""

import logging
import pickle
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from recipes.tagger import real_errors
from recipes.tagger.edited_pairs import Editor
from recipes.tagger.english import WordNet
from recipes.tagger.examples import Example, SentenceEncoder
from recipes.tagger.lookalikes import LookalikeWords
from recipes.tagger.texts import (
    ENGLISH,
    Passage,
    draw_paragraphs,
    draw_sentences,
    learn_languages,
    read_works,
    split_words,
)
from recipes.texts import Translations
from shiftalign.backbones.encoder import Encoder
from shiftalign.checks.tagger.inputs import PrincipalComponents
from shiftalign.text.words import Words
from shiftalign.training.loop.workspace import write_whole

log = logging.getLogger("shiftalign.recipes")

Item = TypeVar("Item")
_Works = dict[str, list[Translations]]

# These sizes are judgements, and are what about an hour of one core can encode.
_N_SHARDS = 40
_SENTENCES = {
    "news": (800, 6, 12),
    "everyday": (4500, 2, 2),
    "manuals": (640, 3, 5),
    "messages": (900, 4, 3),
    "labels": (1200, 3, 4),
}
"""For each work, the number of passages, of translations of each, and of edits to each."""
_N_PARAGRAPHS, _N_EDITS_OF_A_PARAGRAPH = 80, 3
_N_POST_EDITS, _N_EDITS_OF_A_POST_EDIT = 2850, 3
_N_MLQE_RECORDS = 1100
_N_MQM_RECORDS = {"zh-en": 1500, "en-de": 130}
_N_SENTENCES_FOR_PROJECTION = {"news": 110, "everyday": 160, "manuals": 30, "messages": 60}


def make_examples(
    data: Path, share: Path, encoder: Encoder, folder: Path, *, small: bool = False
) -> tuple[list[Example], PrincipalComponents]:
    """Make or load the training examples, and return them with the projection that they use.

    Args:
        data: The folder of public data.
        share: Where Debian's packages put their files, which is usually /usr/share.
        encoder: The plain encoder, which gives the layers that the tagger reads.
        folder: Where the shards are kept.
        small: Whether to make only a few examples, for a test.
    """
    rng, works = random.Random(0), read_works(data, share)
    mlqe = {
        pair: real_errors.read_records(data, f"train/mlqe.{pair}")
        for pair in real_errors.MLQE_PAIRS
    }
    post_edits = real_errors.post_edited_passages(
        record for records in mlqe.values() for record in records
    )
    rng.shuffle(post_edits)
    languages = learn_languages(works.values(), (passage.english for passage in post_edits), rng)
    sentence_encoder = SentenceEncoder(encoder, _sample_sentences(works, rng, small=small))
    wordnet = WordNet(share / "wordnet", languages[ENGLISH].counts)
    labels = [split_words(label[ENGLISH]) for label in works["labels"]]
    editor = Editor(
        sentence_encoder, languages, wordnet, LookalikeWords(labels, sentence_encoder, wordnet)
    )
    passages = _draw_passages(works, rng)
    passages["post-edits"] = post_edits[:_N_POST_EDITS], _N_EDITS_OF_A_POST_EDIT
    mqm = {pair: _draw_marked_records(data, pair, rng) for pair in _N_MQM_RECORDS}

    def make_shard(number: int) -> Iterator[Example]:
        """Yield one shard's share of every kind of example."""
        for name, (drawn, n_edits) in passages.items():
            shard_rng = random.Random(f"{name} {number}")
            yield from editor.make_examples(name, _share(drawn, number, small), n_edits, shard_rng)
        for records in mlqe.values():
            scored = _share(records[:_N_MLQE_RECORDS], number, small)
            yield from real_errors.make_examples(
                scored, real_errors.label_by_quality, sentence_encoder
            )
        for records in mqm.values():
            yield from real_errors.make_examples(
                _share(records, number, small), real_errors.label_by_marked_errors, sentence_encoder
            )

    folder.mkdir(parents=True, exist_ok=True)
    examples = []
    for number in range(1 if small else _N_SHARDS):
        path = folder / f"{number}.pickle"
        if not path.exists():
            write_whole(path, pickle.dumps(list(make_shard(number))))
            log.info("Made shard %s of %s of the tagger's examples.", number + 1, _N_SHARDS)
        examples += pickle.loads(path.read_bytes())
    return examples, sentence_encoder.projection


def _sample_sentences(works: _Works, rng: random.Random, *, small: bool) -> list[Words]:
    """Draw the sentences, in many languages, to which the projection of word vectors is fitted."""
    return [
        words
        for name, n_sentences in _N_SENTENCES_FOR_PROJECTION.items()
        for passage in draw_sentences(works[name], 2 if small else n_sentences, 3, rng)
        for words in (passage.english, *passage.translations.values())
    ]


def _draw_passages(works: _Works, rng: random.Random) -> dict[str, tuple[list[Passage], int]]:
    """Draw the passages of each work, and paragraphs, each with how often it is to be edited."""
    passages = {
        name: (list(draw_sentences(works[name], n_passages, n_languages, rng)), n_edits)
        for name, (n_passages, n_languages, n_edits) in _SENTENCES.items()
    }
    paragraphs = [
        passage
        for name in ("news", "manuals")
        for passage in draw_paragraphs(works[name], _N_PARAGRAPHS, rng)
    ]
    return passages | {"paragraphs": (paragraphs, _N_EDITS_OF_A_PARAGRAPH)}


def _draw_marked_records(data: Path, pair: str, rng: random.Random) -> list[real_errors.Record]:
    """Draw MQM records, half of them with an omission or an addition, in the order of sources."""
    records = real_errors.read_records(data, f"train/mqm-news.{pair}")
    rng.shuffle(records)
    n_each = _N_MQM_RECORDS[pair] // 2
    with_fault = list(filter(real_errors.has_omission_or_addition, records))[:n_each]
    without = [record for record in records if not real_errors.has_omission_or_addition(record)]
    return sorted(with_fault + without[:n_each], key=lambda record: record["source"])


def _share(items: Sequence[Item], number: int, small: bool) -> Sequence[Item]:
    """Return the run of items that belongs to one shard."""
    shard = items[number * len(items) // _N_SHARDS : (number + 1) * len(items) // _N_SHARDS]
    return items[:4] if small else shard
