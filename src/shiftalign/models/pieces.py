"""Words to pieces. Each word is cut on its own, so every piece knows its word by construction."""

import json
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from shiftalign.models.spec import Spec
from shiftalign.text.words import Words, is_punctuation

_WORD_MARKER = "▁"

Cut = Callable[[str], tuple[list[str], list[int]]]


class Vocabulary:
    def __init__(self, folder: Path, side: str, spec: Spec) -> None:
        path = folder / f"{side}.tokenizer.json"
        self._cut = _tokenizers(path) if path.exists() else _sentencepiece(folder, side, spec)
        self._glue_punctuation = spec.glue_punctuation
        self.unknown_id = spec.unknown_id
        self._control_ids = frozenset(spec.control_ids)
        self.ids = lru_cache(maxsize=1 << 14)(self._ids)

    def count(self, words: Words) -> int:
        return sum(map(len, map(self.ids, words)))

    def _ids(self, word: str) -> tuple[int, ...]:
        """Empty for a word that the model cannot see, such as a zero-width space."""
        pieces, ids = self._cut(unicodedata.normalize("NFC", word))
        if all(piece == _WORD_MARKER for piece in pieces):
            return ()
        if self._glue_punctuation and pieces[0] == _WORD_MARKER and is_punctuation(word[0]):
            ids = ids[1:]
        return tuple(self.unknown_id if k in self._control_ids else k for k in ids)


def _tokenizers(path: Path) -> Cut:
    from tokenizers import Tokenizer, pre_tokenizers

    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # '[SEP]' in a user's text is text.
    if isinstance(tokenizer.pre_tokenizer, pre_tokenizers.ByteLevel):
        tokenizer.pre_tokenizer.add_prefix_space = True

    def cut(word: str) -> tuple[list[str], list[int]]:
        encoding = tokenizer.encode(word, add_special_tokens=False)
        return encoding.tokens, encoding.ids

    return cut


def _sentencepiece(folder: Path, side: str, spec: Spec) -> Cut:
    """Marian's and M2M100's ids come from a table of their own, not from SentencePiece."""
    from sentencepiece import SentencePieceProcessor

    processor = SentencePieceProcessor(model_proto=(folder / f"{side}.spm").read_bytes())
    ids = json.loads((folder / f"{side}.ids.json").read_bytes())

    def cut(word: str) -> tuple[list[str], list[int]]:
        pieces = processor.encode(word, out_type=str)
        return pieces, [ids.get(piece, spec.unknown_id) for piece in pieces]

    return cut
