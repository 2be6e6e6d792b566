"""Words to pieces. Each word is cut on its own, so every piece knows its word by construction."""

import json
import unicodedata
from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from shiftalign.models.spec import Spec
from shiftalign.text.words import Words, is_punctuation

WORD_MARKER = "▁"


class Cut(NamedTuple):
    pieces: list[str]
    ids: list[int]
    offsets: list[tuple[int, int]]
    """In code points. They may overlap, and may take in the space before a piece."""


class Vocabulary:
    def __init__(self, folder: Path, side: str, spec: Spec) -> None:
        path = folder / f"{side}.tokenizer.json"
        self._cutter = _Tokenizers(path) if path.exists() else _SentencePiece(folder, side, spec)
        self._glue_punctuation = spec.glue_punctuation
        self.unknown_id = spec.unknown_id
        self._control_ids = frozenset(spec.control_ids)
        self.ids = lru_cache(maxsize=1 << 14)(self._ids)

    def count(self, words: Words) -> int:
        return sum(map(len, map(self.ids, words)))

    def cut(self, text: str) -> Cut:
        """A whole text, as the model's own tokenizer would cut it."""
        pieces, ids, offsets = self._cutter.cut(text)
        return Cut(pieces, [self.unknown_id if k in self._control_ids else k for k in ids], offsets)

    @cached_property
    def pieces(self) -> dict[int, str]:
        """By id, for all that stand for text."""
        silent = self._control_ids | {self.unknown_id}
        return {k: piece for piece, k in self._cutter.entries() if k not in silent}

    def _ids(self, word: str) -> tuple[int, ...]:
        """Empty for a word that the model cannot see, such as a zero-width space."""
        pieces, ids, _ = self.cut(unicodedata.normalize("NFC", word))
        if all(piece == WORD_MARKER for piece in pieces):
            return ()
        if self._glue_punctuation and pieces[0] == WORD_MARKER and is_punctuation(word[0]):
            ids = ids[1:]
        return tuple(ids)


class _Tokenizers:
    def __init__(self, path: Path) -> None:
        from tokenizers import Tokenizer, pre_tokenizers

        tokenizer = self._tokenizer = Tokenizer.from_file(str(path))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # '[SEP]' in a user's text is text.
        if isinstance(tokenizer.pre_tokenizer, pre_tokenizers.ByteLevel):
            tokenizer.pre_tokenizer.add_prefix_space = True

    def cut(self, text: str) -> Cut:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        return Cut(encoding.tokens, encoding.ids, encoding.offsets)

    def entries(self) -> Iterable[tuple[str, int]]:
        return self._tokenizer.get_vocab().items()


class _SentencePiece:
    """Marian's and M2M100's ids come from a table of their own, not from SentencePiece."""

    def __init__(self, folder: Path, side: str, spec: Spec) -> None:
        from sentencepiece import SentencePieceProcessor

        self._processor = SentencePieceProcessor(model_proto=(folder / f"{side}.spm").read_bytes())
        self._ids: dict[str, int] = json.loads((folder / f"{side}.ids.json").read_bytes())
        self._unknown_id = spec.unknown_id

    def cut(self, text: str) -> Cut:
        found = self._processor.encode(text, return_type="offset_mapping")
        ids = [self._ids.get(piece, self._unknown_id) for piece in found["pieces"]]
        return Cut(found["pieces"], ids, found["offsets"])

    def entries(self) -> Iterable[tuple[str, int]]:
        return self._ids.items()
