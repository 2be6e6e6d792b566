"""Cut single words as a WordPiece tokenizer.json does, without loading all of it into `tokenizers`.

That takes a second for LaBSE's half a million pieces, and reading them as JSON a fifth of it.
The library still normalises and splits, and a test holds the results equal to its own.
"""

import json
import re
from typing import Any

from tokenizers import Tokenizer

_IS_WORD_PIECE = re.compile(r'"model":\s*\{\s*"type":\s*"WordPiece"')


class WordPiece:
    """Takes the longest piece that fits, from the left."""

    def __init__(self, spec: dict[str, Any]) -> None:
        model = spec["model"]
        self.ids: dict[str, int] = model["vocab"]
        self._unknown, self._inside = model["unk_token"], model["continuing_subword_prefix"]
        self._longest = model["max_input_chars_per_word"]
        bare = {**spec, "model": model | {"vocab": {}}, "added_tokens": [], "post_processor": None}
        rules = Tokenizer.from_str(json.dumps(bare))
        self._normalizer, self._splitter = rules.normalizer, rules.pre_tokenizer

    @classmethod
    def of(cls, text: str) -> "WordPiece | None":
        """None for another kind of tokenizer.json, and for one with words added to it."""
        if not _IS_WORD_PIECE.search(text):
            return None
        spec = json.loads(text)
        is_plain = all(token["special"] for token in spec["added_tokens"])
        return cls(spec) if is_plain and spec["normalizer"] and spec["pre_tokenizer"] else None

    def pieces(self, word: str) -> list[str]:
        parts = self._splitter.pre_tokenize_str(self._normalizer.normalize_str(word))
        return [piece for part, _ in parts for piece in self._cut(part)]

    def _cut(self, part: str) -> list[str]:
        if len(part) > self._longest:
            return [self._unknown]
        pieces: list[str] = []
        while part:
            mark, end = self._inside if pieces else "", len(part)
            while end and mark + part[:end] not in self.ids:
                end -= 1
            if not end:
                return [self._unknown]
            pieces.append(mark + part[:end])
            part = part[end:]
        return pieces
