"""Tell BIO labels, which mark spans, from plain labels of single words, such as parts of speech."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from shiftalign.errors import ShiftalignError
from shiftalign.text.arguments import optional_text
from shiftalign.text.spans import is_label

Scheme: TypeAlias = Literal["bio", "plain"]
"""Here "bio" also stands for IOB1, BIOES and BILOU."""

_SURELY_SPAN_LABEL = re.compile(r"(?:[Bb]-|B_|I-)\w.*")
_WELL_FORMED_ROLES = re.compile("(?:[OSU]|BI*[EL])*")


def checked_scheme(scheme: object) -> Scheme | None:
    """Return a caller's `scheme`, and raise an error unless it is None or names a scheme."""
    name = optional_text("`scheme`", scheme)
    if name is None:
        return None
    if name not in ("bio", "plain"):
        raise ShiftalignError(f"`scheme` is 'bio' or 'plain', not {name!r:.40}")
    return "bio" if name == "bio" else "plain"


class SchemeCheck:
    """Settles the scheme of one input, and finds the labels that do not fit it.

    Args:
        scheme: The scheme that the user named, or None.
        sample: The labels of some or all of the input's sentences. They are read only if needed.
    """

    def __init__(self, scheme: Scheme | None, sample: Iterable[Sequence[str]]) -> None:
        self._is_named = scheme is not None
        self.scheme: Scheme = scheme or _find_scheme(sample)

    def raise_at_misfit(self, labels: Sequence[str], places: Sequence[str] = ()) -> None:
        """Raise an error at a sentence's first label of another scheme, and name its place."""
        for index, label in enumerate(labels):
            if self.scheme == "bio" and not is_label(label):
                problem = "is not a label such as O or B-LOC"
            elif self.scheme == "plain" and not self._is_named and _SURELY_SPAN_LABEL.match(label):
                problem = "is a BIO label, but the labels before it are not"
            else:
                continue
            place = f"{places[index]}: " if places else ""
            advice = ". If each word has a label of its own, give `scheme='plain'`"
            raise ShiftalignError(
                f"{place}{label!r:.40} {problem}{'' if self._is_named else advice}"
            )


def _find_scheme(sample: Iterable[Sequence[str]]) -> Scheme:
    """Return the scheme of these sentences' labels.

    Labels that are BIO but for a slip count as BIO, so that the slip is reported. A set of plain
    labels may have single letters such as S and O, and a few such as E-mail.
    """
    distinct: set[str] = set()
    are_roles_well_formed = True
    for labels in sample:
        distinct.update(labels)
        if are_roles_well_formed:
            are_roles_well_formed = bool(_WELL_FORMED_ROLES.fullmatch("".join(labels)))
    distinct.discard("O")
    n_prefixed = sum(len(label) > 1 and is_label(label) for label in distinct)
    has_prefixes = any(map(_SURELY_SPAN_LABEL.match, distinct)) or 2 * n_prefixed >= len(distinct)
    has_suffixes = any(  # PER-B and PER-I mark spans too, in a way that is not read.
        label.endswith(("-B", "_B")) and f"{label[:-1]}I" in distinct for label in distinct
    )
    are_bare_roles = distinct <= {"B", "I"} or ("B" in distinct and are_roles_well_formed)
    return "bio" if has_prefixes or has_suffixes or are_bare_roles else "plain"
