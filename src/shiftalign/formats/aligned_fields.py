"""Find which fields of a record `align` read, by comparing them with the words that it stored."""

import re
from collections.abc import Mapping, Sequence
from typing import get_type_hints

from shiftalign.formats.keyed import KeyPath
from shiftalign.links.result_columns import AlignmentRecord


def fields_with_words(
    texts: Mapping[KeyPath, Sequence[str]], word_keys: tuple[str, str]
) -> tuple[KeyPath, KeyPath] | None:
    """Return the fields that the source's and the target's words came from, or None if unknown.

    Args:
        texts: The first few texts of each field. A list of words is joined with spaces. Of two
            fields that match equally well, the earlier one is taken.
        word_keys: The names of the two fields that hold the words.
    """
    letters = {path: {re.sub(r"\W", "", text) for text in texts[path]} - {""} for path in texts}
    results = {*get_type_hints(AlignmentRecord), *word_keys}
    if word_keys == ("source", "target"):  # In JSONL, `align` adds these beside the words.
        results |= {"source_text", "target_text"}
    side_paths: list[KeyPath] = []
    for key in word_keys:
        n_matches = {
            path: len(letters[path] & letters.get((key,), set()))
            for path in letters
            if path[0] not in results and path not in side_paths
        }
        if not any(n_matches.values()):
            return None
        side_paths.append(max(n_matches, key=n_matches.__getitem__))
    return side_paths[0], side_paths[1]
