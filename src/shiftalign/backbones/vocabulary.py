"""Words to pieces. Each word is cut on its own, so every piece knows its word by construction."""

import json
import unicodedata
from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer, pre_tokenizers

from shiftalign.backbones.config import BackboneConfig
from shiftalign.backbones.word_piece import WordPiece
from shiftalign.text.spelling import as_usually_written
from shiftalign.text.words import Words, is_punctuation

WORD_MARKER = "▁"


class Tokenised(NamedTuple):
    """A text's pieces."""

    pieces: list[str]
    ids: list[int]
    offsets: list[tuple[int, int]]
    """In code points. They may overlap, and may take in the space before a piece."""


class Vocabulary:
    """One side's tokenizer. `ids(word)` gives a word's pieces, and remembers them."""

    def __init__(self, folder: Path, side: str, config: BackboneConfig) -> None:
        path = folder / f"{side}.tokenizer.json"
        self._backend = (
            _TokenizersBackend(path)
            if path.exists()
            else _SentencePieceBackend(folder, side, config)
        )
        self._glue_punctuation = config.glue_punctuation
        # A translation model may have been trained on text with entities or vowel points.
        self._is_encoder = config.decoder is None
        self.unknown_id = config.unknown_id
        self._control_ids = frozenset(config.control_ids)
        self.ids = lru_cache(maxsize=1 << 14)(self._ids)

    def count(self, words: Words) -> int:
        return sum(map(len, map(self.ids, words)))

    def tokenise(self, text: str) -> Tokenised:
        """A whole text, as the model's own tokenizer would cut it."""
        pieces, ids, offsets = self._backend.tokenise(text)
        return Tokenised(pieces, self._as_text(ids), offsets)

    @cached_property
    def pieces(self) -> dict[int, str]:
        """By id, for all that stand for text."""
        silent = self._control_ids | {self.unknown_id}
        return {k: piece for piece, k in self._backend.entries() if k not in silent}

    def _ids(self, word: str) -> tuple[int, ...]:
        """Empty for a word that the model cannot see, such as a zero-width space."""
        word = unicodedata.normalize("NFC", word)
        pieces, ids = self._backend.cut(as_usually_written(word) if self._is_encoder else word)
        if all(piece == WORD_MARKER for piece in pieces):
            return ()
        if self._glue_punctuation and pieces[0] == WORD_MARKER and is_punctuation(word[0]):
            ids = ids[1:]
        return tuple(self._as_text(ids))

    def _as_text(self, ids: list[int]) -> list[int]:
        return [self.unknown_id if k in self._control_ids else k for k in ids]


class _TokenizersBackend:
    """For a tokenizer.json."""

    def __init__(self, path: Path) -> None:
        self._text = path.read_text(encoding="utf-8")
        self._word_piece = WordPiece.of(self._text)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self._text)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # '[SEP]' in a user's text is text.
        if isinstance(tokenizer.pre_tokenizer, pre_tokenizers.ByteLevel):
            tokenizer.pre_tokenizer.add_prefix_space = True
        return tokenizer

    def cut(self, word: str) -> tuple[list[str], list[int]]:
        if self._word_piece is None:
            return self.tokenise(word)[:2]
        pieces = self._word_piece.pieces(word)
        return pieces, [self._word_piece.ids[piece] for piece in pieces]

    def tokenise(self, text: str) -> Tokenised:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        return Tokenised(encoding.tokens, encoding.ids, encoding.offsets)

    def entries(self) -> Iterable[tuple[str, int]]:
        return self._tokenizer.get_vocab().items()


class _SentencePieceBackend:
    """Marian's and M2M100's ids come from a table of their own, not from SentencePiece."""

    def __init__(self, folder: Path, side: str, config: BackboneConfig) -> None:
        from sentencepiece import SentencePieceProcessor

        self._processor = SentencePieceProcessor(model_proto=(folder / f"{side}.spm").read_bytes())
        self._ids: dict[str, int] = json.loads((folder / f"{side}.ids.json").read_bytes())
        self._unknown_id = config.unknown_id

    def cut(self, word: str) -> tuple[list[str], list[int]]:
        return self.tokenise(word)[:2]

    def tokenise(self, text: str) -> Tokenised:
        found = self._processor.encode(text, return_type="offset_mapping")
        ids = [self._ids.get(piece, self._unknown_id) for piece in found["pieces"]]
        return Tokenised(found["pieces"], ids, found["offsets"])

    def entries(self) -> Iterable[tuple[str, int]]:
        return self._ids.items()
