"""Split the raw Kyoto corpus into words, and carry the ja-en gold over to those words.

The paper did the same for Chinese, whose gold was also made for another segmentation.
"""

import re
from pathlib import Path

import shiftalign
from paper_parts.study import GoldSet, write_pairs
from shiftalign.formats.bitext import Bitext
from shiftalign.text.segmenter import find_word_offsets, words_at

PAIR = "ja-en"
_ORIGINAL_SPLITS = {"test": "test", "dev": "train"}
"""The published gold that each split comes from. No model here learns from train/ja-en."""
_SPACE_THAT_KYTEA_ADDED = re.compile(r"(?<![a-z0-9]) | (?![a-z0-9])", re.IGNORECASE)
_SPACE_BEFORE_CLITIC = re.compile(r"(?<=\w) (?='\w)")


def segment_corpus(data: Path, work: Path) -> Path:
    """Return the file of the corpus as words in lower case, after writing it if need be."""
    path = work / f"kyoto.{PAIR}.txt"
    if not path.exists():
        rows = Bitext(str(data / f"bitext/kyoto.{PAIR}.txt.xz"), raw=True)
        pairs = ((_as_words(row.source), _as_words(row.target)) for row in rows if not row.error)
        write_pairs(path, filter(all, pairs))
    return path


def carry_gold_over(data: Path, work: Path) -> Path:
    """Write the dev and the test gold for the corpus's words, and return the folder of gold/."""
    for split, original_split in _ORIGINAL_SPLITS.items():
        original = GoldSet(data / f"gold/{original_split}/{PAIR}.txt")
        carried = GoldSet(work / f"gold/{split}/{PAIR}.txt")
        if carried.links_path.exists():
            continue
        # The gold's text is made raw again, so that it is split just as the corpus is.
        raw_pairs = (
            (_SPACE_THAT_KYTEA_ADDED.sub("", japanese), _SPACE_BEFORE_CLITIC.sub("", english))
            for japanese, english in original.pairs
        )
        write_pairs(carried.text, ((_as_words(ja), _as_words(en)) for ja, en in raw_pairs))
        shiftalign.remap(
            original.links_path, original.text, carried.text, output=carried.links_path
        )
    return work


def _as_words(text: str) -> str:
    """Return the words that `align --raw` finds in a text, in lower case and between spaces."""
    return " ".join(words_at(text, find_word_offsets(text))).lower()
