"""Split words into subwords. Each word is split on its own, so a subword's word is always known."""

import copy
import json
import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from tokenizers import Tokenizer, pre_tokenizers

from shiftalign.backbones.config import BackboneConfig
from shiftalign.backbones.subword_ids import SubwordIds
from shiftalign.text.spelling import as_usually_written, modern_greek_spellings, without_marks
from shiftalign.text.words import Words, is_punctuation

WORD_MARKER = "▁"
"""The character with which SentencePiece marks the start of a word."""
_N_CACHED_WORDS = 1 << 14  # A judgement: it covers the common words, in little memory.
_WORD_PIECE_MODEL = re.compile(rb'"model":\{"type":"WordPiece".*?"vocab":')


class Tokenised(NamedTuple):
    """The subwords of a text, with their ids and their places in it."""

    subwords: list[str]
    """The subwords, as the tokenizer spells them."""
    ids: list[int]
    offsets: list[tuple[int, int]]
    """Each subword's start and end in code points. They may overlap, or include a space before."""


class Vocabulary:
    """The tokenizer of one side of a model. `ids(word)` returns a word's subword ids, cached.

    Args:
        folder: The converted folder that holds the tokenizer's files.
        side: 'source' for the encoder's tokenizer, or 'target' for the decoder's.
        config: The model's settings.
    """

    def __init__(self, folder: Path, side: str, config: BackboneConfig) -> None:
        path = folder / f"{side}.tokenizer.json"
        self._backend = (
            _TokenizersBackend(path)
            if path.exists()
            else _SentencePieceBackend(folder, side, config)
        )
        self._glue_punctuation = config.glue_punctuation
        # A translation model may have been trained on text with entities or vowel points.
        self._normalises_spelling = config.decoder is None
        self.unknown_id = config.unknown_id
        self._control_ids = frozenset(config.control_ids)
        self.ids = lru_cache(maxsize=_N_CACHED_WORDS)(self._word_ids)

    @cached_property
    def respelling(self) -> "Vocabulary":
        """Return a copy of this vocabulary that respells words whose marks it does not know."""
        vocabulary = copy.copy(self)
        vocabulary.ids = lru_cache(maxsize=_N_CACHED_WORDS)(self._respelled_ids)
        return vocabulary

    def count(self, words: Words) -> int:
        """Return the total number of subwords in the words."""
        return sum(map(len, map(self.ids, words)))

    def tokenise(self, text: str) -> Tokenised:
        """Split a whole text into subwords, as the model's own tokenizer would."""
        subwords, ids, offsets = self._backend.tokenise(text)
        return Tokenised(subwords, self._replace_control_ids(ids), offsets)

    @cached_property
    def subwords_by_id(self) -> dict[int, str]:
        """Return every subword by its id, leaving out the special tokens."""
        special_ids = self._control_ids | {self.unknown_id}
        return {
            subword_id: subword
            for subword, subword_id in self._backend.entries()
            if subword_id not in special_ids
        }

    def _word_ids(self, word: str) -> tuple[int, ...]:
        """Return a word's subword ids. There are none for an invisible word, such as U+200B."""
        word = unicodedata.normalize("NFC", word)
        spelling = as_usually_written(word) if self._normalises_spelling else word
        subwords, ids = self._backend.split_word(spelling)
        if all(subword == WORD_MARKER for subword in subwords):
            return ()
        if self._glue_punctuation and subwords[0] == WORD_MARKER and is_punctuation(word[0]):
            ids = ids[1:]
        return tuple(self._replace_control_ids(ids))

    def _respelled_ids(self, word: str) -> tuple[int, ...]:
        """Return the subword ids of the spelling of a word that the vocabulary knows best.

        Only polytonic Greek, and a word that would be unknown, have other spellings. A word that
        has ids as it is written always keeps some.
        """
        ids = self._word_ids(word)
        spellings = modern_greek_spellings(unicodedata.normalize("NFC", word))
        if not ids or not (spellings or self.unknown_id in ids):
            return ids
        candidates = filter(None, map(self._word_ids, spellings or [without_marks(word)]))
        return min([*candidates, ids], key=lambda each: (self.unknown_id in each, len(each)))

    def _replace_control_ids(self, ids: list[int]) -> list[int]:
        """Replace special tokens' ids by the unknown id, so that text cannot steer the model."""
        return [
            self.unknown_id if subword_id in self._control_ids else subword_id for subword_id in ids
        ]


class WordPiece:
    """Splits words as a WordPiece tokenizer.json does, without loading it all into `tokenizers`.

    That library takes a second over LaBSE's half a million subwords. It still normalises, and a
    test holds the results equal to its own.

    Args:
        spec: The parsed tokenizer.json, with an empty vocabulary.
        ids: The vocabulary.
    """

    def __init__(self, spec: dict[str, Any], ids: SubwordIds) -> None:
        model, self._ids = spec["model"], ids
        self._unknown = model["unk_token"], ids.get(model["unk_token"])
        self._continuation_prefix = model["continuing_subword_prefix"]
        self._max_characters = model["max_input_chars_per_word"]
        rules = Tokenizer.from_str(json.dumps(spec | {"added_tokens": [], "post_processor": None}))
        self._normalizer, self._pre_tokenizer = rules.normalizer, rules.pre_tokenizer

    @classmethod
    def from_json(cls, data: bytes) -> "WordPiece | None":
        """Read a tokenizer.json as conversion writes it: compact, and with its vocabulary last.

        Returns None if it is in another form, is not WordPiece, or has added words.
        """
        before_vocabulary = _WORD_PIECE_MODEL.search(data)
        if not before_vocabulary or not re.search(rb'":\d+}}}$', data[-20:]):
            return None
        spec = json.loads(data[: before_vocabulary.end()] + b"{}}}")
        has_added_words = any(not token["special"] for token in spec["added_tokens"])
        if has_added_words or not spec["normalizer"] or not spec["pre_tokenizer"]:
            return None
        return cls(spec, SubwordIds(data[before_vocabulary.end() : -2]))

    def split_word(self, word: str) -> tuple[list[str], list[int]]:
        """Normalise a word, and return its subwords and their ids."""
        tokens = self._pre_tokenizer.pre_tokenize_str(self._normalizer.normalize_str(word))
        parts = [part for token, _ in tokens for part in self._split_greedily(token)]
        return [subword for subword, _ in parts], [subword_id for _, subword_id in parts]

    def _split_greedily(self, token: str) -> list[tuple[str, Any]]:
        """Split a token by longest match from the left, and return each subword with its id.

        If that fails, the result is the unknown token.
        """
        if len(token) > self._max_characters:
            return [self._unknown]
        parts: list[tuple[str, Any]] = []
        while token:
            prefix = self._continuation_prefix if parts else ""
            for end in range(min(len(token), self._ids.max_length), 0, -1):
                if (subword_id := self._ids.get(prefix + token[:end])) is not None:
                    break
            else:
                return [self._unknown]
            parts.append((prefix + token[:end], subword_id))
            token = token[end:]
        return parts


class _TokenizersBackend:
    """A tokenizer that is stored as a tokenizer.json of the `tokenizers` library."""

    def __init__(self, path: Path) -> None:
        self._json = path.read_bytes()
        self._word_piece = WordPiece.from_json(self._json)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        """Load the library's own tokenizer, which is slow for a large vocabulary."""
        tokenizer = Tokenizer.from_buffer(self._json)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # '[SEP]' in a user's text is text.
        if isinstance(tokenizer.pre_tokenizer, pre_tokenizers.ByteLevel):
            tokenizer.pre_tokenizer.add_prefix_space = True
        return tokenizer

    def split_word(self, word: str) -> tuple[list[str], list[int]]:
        """Return one word's subwords and their ids."""
        if self._word_piece is None:
            subwords, ids, _ = self.tokenise(word)
            return subwords, ids
        return self._word_piece.split_word(word)

    def tokenise(self, text: str) -> Tokenised:
        """Split a text into subwords, and add no special tokens."""
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        return Tokenised(encoding.tokens, encoding.ids, encoding.offsets)

    def entries(self) -> Iterable[tuple[str, int]]:
        """Return every (subword, id) of the vocabulary."""
        return self._tokenizer.get_vocab().items()


class _SentencePieceBackend:
    """A SentencePiece model whose ids come from a separate table, as in Marian and M2M100."""

    def __init__(self, folder: Path, side: str, config: BackboneConfig) -> None:
        from sentencepiece import SentencePieceProcessor

        self._processor = SentencePieceProcessor(model_proto=(folder / f"{side}.spm").read_bytes())
        self._ids: dict[str, int] = json.loads((folder / f"{side}.ids.json").read_bytes())
        self._unknown_id = config.unknown_id

    def split_word(self, word: str) -> tuple[list[str], list[int]]:
        """Return one word's subwords and their ids."""
        subwords, ids, _ = self.tokenise(word)
        return subwords, ids

    def tokenise(self, text: str) -> Tokenised:
        """Split a text into subwords, and add no special tokens."""
        encoding = self._processor.encode(text, return_type="offset_mapping")
        ids = [self._ids.get(subword, self._unknown_id) for subword in encoding["pieces"]]
        return Tokenised(encoding["pieces"], ids, encoding["offsets"])

    def entries(self) -> Iterable[tuple[str, int]]:
        """Return every (subword, id) of the vocabulary."""
        return self._ids.items()
