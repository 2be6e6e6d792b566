"""Define sentence pairs as a person leaves them after mending a pairing by hand.

A sentence may have been cut, joined or retyped, so it names its origins: the sentences of the
document that it was made from. Sentences are never reordered.
"""

import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.text.passages import DocumentSentence, Passage

_ORIGIN = re.compile(r"(\d{1,9}):(\d{1,9}):(\d{1,9}):(\d{1,5})", re.ASCII)


class Origin(NamedTuple):
    """Where a sentence stood in its document. `str()` gives it in the form that `parse` reads.

    Its offsets count back from the end of its passage, so they hold whether or not an automatic
    number was put before that.
    """

    block: int
    """The index of its passage among all that the document's reader gave."""
    start_from_end: int
    end_from_end: int
    checksum: int
    """The checksum of its passage, which shows whether the document has changed since."""

    @classmethod
    def of(cls, sentence: DocumentSentence, passages: Sequence[Passage]) -> "Origin":
        """Return the origin of a sentence. With no `passages`, each sentence was a whole line."""
        passage = passages[sentence.block] if passages else Passage(sentence.text)
        start, end = (len(passage.text) - offset for offset in sentence.span)
        return cls(sentence.block, start, end, passage_checksum(passage))

    @classmethod
    def parse(cls, text: str) -> "Origin":
        """Read an origin from its text, or raise an error if that is none."""
        if match := _ORIGIN.fullmatch(text):
            return cls(*map(int, match.groups()))
        raise ShiftalignError(f"{text!r:.60} is not the place of a sentence")

    def __str__(self) -> str:
        return ":".join(map(str, self))


def passage_checksum(passage: Passage) -> int:
    """Return 16 bits that depend on a passage's text, but not on its automatic number."""
    text = passage.text
    while passage.label and text.startswith(f"{passage.label} "):
        text = text.removeprefix(f"{passage.label} ")
    return zlib.crc32(text.encode(errors="replace")) & 0xFFFF


class MendedSentence(NamedTuple):
    """One sentence, as a person has left it."""

    text: str
    separator: str = " "
    """What stands between the sentence before and this one, which is a space or nothing."""
    origins: Sequence[Origin] = ()
    """The document's sentences that it was made from. A newly typed one has none."""


class MendedPair(NamedTuple):
    """Sentences that a person holds to translate each other. Either side may have none."""

    source: Sequence[MendedSentence]
    target: Sequence[MendedSentence]
    confidence: float = 1.0
    is_left_out: bool = False

    @property
    def texts(self) -> tuple[str, str]:
        """Return the text of the source and of the target."""
        return joined_text(self.source), joined_text(self.target)

    def ends_passage(self, following: "MendedPair | None") -> bool:
        """Return True if the pair's source, or else its target, ends a passage of its document."""
        sentences = self.source or self.target
        if not sentences or not sentences[-1].origins:
            return False
        last = sentences[-1].origins[-1]
        later = following and (following.source if self.source else following.target)
        is_cut = bool(later and last in later[0].origins)
        return last.end_from_end == 0 and not is_cut


def joined_text(sentences: Sequence[MendedSentence]) -> str:
    """Return sentences as one text, with each one's separator before it but for the first's."""
    return "".join(
        sentence.separator + sentence.text if index else sentence.text
        for index, sentence in enumerate(sentences)
    )
