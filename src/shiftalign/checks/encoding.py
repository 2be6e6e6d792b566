"""Find text that was decoded with the wrong encoding."""

import re

from shiftalign.checks.aligned_row import SIDE_NAMES, AlignedRow
from shiftalign.checks.finding import Finding

_MISDECODED = re.compile("\ufffd|Ã[\x80-\xbf]|â€")


def find_misdecoded(pair: AlignedRow) -> list[Finding]:
    """Report each side that has characters which only a wrong decoding gives."""
    return [
        Finding("encoding", "error", f"The {name} was decoded with the wrong encoding.")
        for name, text in zip(SIDE_NAMES, pair.texts, strict=True)
        if _MISDECODED.search(text)
    ]
