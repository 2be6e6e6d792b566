"""What file names such as corpus.en and corpus.fr say of the languages."""

import re
from itertools import islice

from shiftalign.errors import logger_for
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.files import is_pipe, plain_suffix
from shiftalign.methods.settings import parse_langs

log = logger_for(__name__)


def from_suffixes(bitext: Bitext) -> tuple[str, str] | None:
    """Two letters only: txt, src and tgt are language codes too."""
    first, last = (plain_suffix(bitext.paths[k])[1:] for k in (0, -1))
    both = re.fullmatch(r"[a-z]{2} [a-z]{2}", f"{first} {last}")
    return (first, last) if both and first != last else None


def given_langs(langs: str | None, bitext: Bitext) -> tuple[str, str] | None:
    """--langs, with a warning if the files are named the other way round."""
    codes = parse_langs(langs)
    if codes and codes[::-1] == from_suffixes(bitext):
        log.warning(
            "--langs is %s,%s, but the files are %s. It names their languages in the files' order",
            *codes,
            bitext.name,
        )
    return codes


def known_langs(bitext: Bitext) -> tuple[str, str] | None:
    """By --langs, or else as the files' suffixes or a translation memory name them."""
    if bitext.langs or not bitext.is_memory or is_pipe(bitext.path):
        return bitext.langs or from_suffixes(bitext)
    return next((row.langs for row in islice(bitext, 100) if row.langs), None)
