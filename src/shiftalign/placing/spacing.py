"""Share out the white space between two target words among the codes that go there.

No character of the translation is ever dropped or moved past another. Spaces are only added.
Placeholders are spaced first, as words would be. The tags between them then share those spaces.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from shiftalign.characters import (
    NEVER_AFTER_SPACE,
    QUOTATION_MARKS,
    SPACED_IN_FRENCH,
    ends_with_opener,
    is_same_punctuation,
    needs_no_space,
    starts_with_closer,
)
from shiftalign.placing.scorer import shipped_scorer
from shiftalign.placing.tags import CodeInGap
from shiftalign.placing.tree import CodedPair, GapContext, Neighbour
from shiftalign.segments.segment import CharOrCode, Code, Insertion, Role
from shiftalign.text.languages import is_french, likeliest_language

_NO_BREAK_SPACES = "\xa0\u202f"


class SpacingStyle(NamedTuple):
    """A spacing style says where a translation takes spaces around its codes."""

    mirrors_source: bool
    """Whether tags get the spaces that they have in the source. Placeholders always get theirs."""
    is_french: bool = False
    """Whether a space stands before a question mark, a colon and the like."""

    @classmethod
    def for_target(
        cls, target: str, language: str | None, *, mirrors_source: bool
    ) -> "SpacingStyle":
        """Return the style for a translation, identifying its language if that is not named."""
        if not language and re.search(r"\w [?!:;]", target):
            return cls(mirrors_source, likeliest_language(target, "fr")[1] <= 0)
        return cls(mirrors_source, is_french(language))


class _Space(NamedTuple):
    """This is the white space between two codes, or between a code and the text."""

    kept: str = ""
    """The white space that the translation already has."""
    added: str = ""
    """The white space that is to be inserted after that."""

    @property
    def is_empty(self) -> bool:
        """Return True if there is no white space of either kind."""
        return not self.kept and not self.added


def insertions_with_spaces(
    pair: CodedPair, codes: Sequence[CodeInGap], style: SpacingStyle
) -> Iterator[Insertion]:
    """Yield each code, and each space that it needs, with its character offset in the target.

    `codes` must be in the target's order.
    """
    for (gap, shift), group in groupby(codes, key=lambda placed: (placed.gap, placed.shift)):
        gap_codes = [placed.code for placed in group]
        offset, space_end = pair.space_at(gap)
        if shift:  # Inside a word there is no space to share out.
            yield from (((offset if shift < 0 else space_end) + shift, code) for code in gap_codes)
            continue
        spaces = _spaces_in_gap(pair, gap_codes, pair.context_of(gap), style)
        for space, code in zip(spaces, [*gap_codes, None], strict=True):
            offset += len(space.kept)
            yield from ((offset, character) for character in space.added)
            if code:
                yield offset, code


def _spaces_in_gap(
    pair: CodedPair, codes: Sequence[Code], context: GapContext, style: SpacingStyle
) -> list[_Space]:
    """Return the space before each of the codes in one gap, and the space after the last."""
    placeholders: list[Code] = []
    tag_groups: list[list[Code]] = [[]]  # The tags before, between and after the placeholders.
    for code in codes:
        if code.role is Role.WORD:
            placeholders.append(code)
            tag_groups.append([])
        else:
            tag_groups[-1].append(code)
    word_spaces = [_Space(context.space)]
    if placeholders:
        word_spaces = _spaces_around_placeholders(pair, placeholders, context, style)
    neighbours: list[CharOrCode] = [context.left[-1:], *placeholders, context.right[:1]]
    spaces = []
    for space, tags, (left, right) in zip(
        word_spaces, tag_groups, pairwise(neighbours), strict=True
    ):
        spaces += _share_among_tags(pair, space, left, tags, right, style) if tags else [space]
    return spaces


def _spaces_around_placeholders(
    pair: CodedPair, placeholders: Sequence[Code], context: GapContext, style: SpacingStyle
) -> list[_Space]:
    """Return the space before each of the placeholders in one gap, and the space after the last."""
    left, space, right = context
    before, after = pair.text_before(placeholders[0]), pair.text_after(placeholders[-1])
    needs_before, needs_after = _needed_spaces(pair, context, before, after, style)
    if len(space) > 1:
        n_before = _split_long_space(context, before.space, after.space)
    elif space == "\n" and "\n" in after.space:
        n_before = 0
    else:
        goes_after = not left or (needs_after and not needs_before) or space in _NO_BREAK_SPACES
        n_before = 0 if goes_after and right else len(space)
    first = _keep_or_add(space[:n_before], needs_before)
    last = _keep_or_add(space[n_before:], needs_after)
    if first.added and not right and "\n" in before.space:  # It was trimmed off the target's end.
        first = _Space(added=before.space)
    between = [_space_between(pair, *neighbours) for neighbours in pairwise(placeholders)]
    return [first, *between, last]


def _needed_spaces(
    pair: CodedPair, context: GapContext, before: Neighbour, after: Neighbour, style: SpacingStyle
) -> tuple[bool, bool]:
    """Return whether the placeholders in a gap need a space before them, and one after them.

    `before` and `after` are what stands beside them in the source.
    """
    left, space, right = context
    if space and ends_with_opener(left) and starts_with_closer(right):  # French writes « name ».
        return True, True
    n_quotes = len(left) - len(left.rstrip(QUOTATION_MARKS))
    if not space and n_quotes == len(right) - len(right.lstrip(QUOTATION_MARKS)) > 0:
        return False, False
    option = re.match(r"[-.]\w+", right)  # The source shows whether -v is a word or a suffix.
    starts_word = bool(option and space and f" {option[0]}" in pair.segment.masked_text)
    needs_after = starts_word or _needs_space_after(context, after, style)
    return _needs_space_before(context, before), needs_after


def _split_long_space(context: GapContext, source_before: str, source_after: str) -> int:
    """Return how many characters of a gap's long white space go before its placeholders.

    `source_before` and `source_after` are the white space around the placeholders in the source.
    """
    space = context.space
    if "\n" not in space:
        return 1 if context.left or source_before else 0
    starts_line, ends_line = "\n" in source_before, "\n" in source_after
    if starts_line and not ends_line:
        return space.rindex("\n") + 1
    if ends_line and not starts_line:
        return space.index("\n")
    return len(source_before) if space.startswith(source_before) else len(space) // 2


def _keep_or_add(kept: str, is_needed: bool) -> _Space:
    """Keep the translation's white space, or add a space if it has none and one is needed."""
    return _Space(kept, " " if is_needed and not kept else "")


def _space_between(pair: CodedPair, first: Code, second: Code) -> _Space:
    """Return a space to go between two placeholders, unless they touch in the source."""
    neighbour = pair.text_after(first)
    touch_in_source = neighbour.item is second and not neighbour.space
    return _Space(added="" if touch_in_source else " ")


def _needs_space_before(context: GapContext, source: Neighbour) -> bool:
    """Return True if a placeholder in this gap needs a space before it.

    `source` is what comes before the placeholder in the source.
    """
    left = context.left
    if not left or ends_with_opener(left):
        return False
    if needs_no_space(left[-1]):
        return left[-1].isalnum() and bool(context.space)
    if _is_as_in_source(left[-1], source):
        return bool(source.space)
    return not re.search(r"\w[-־'’ـ]$|[/#$@]$", left)


def _needs_space_after(context: GapContext, source: Neighbour, style: SpacingStyle) -> bool:
    """Return True if a placeholder in this gap needs a space after it.

    `source` is what comes after the placeholder in the source.
    """
    right = context.right
    if not right:
        return False
    if needs_no_space(right[0]):
        return right[0].isalnum() and bool(context.space)
    if right[0] in SPACED_IN_FRENCH:
        return style.is_french and bool(context.space)
    if _is_as_in_source(right[0], source):
        return bool(source.space)
    if (
        starts_with_closer(right)
        or re.match(r"[-'’]\w|[/%]", right)
        or shipped_scorer().contexts.starts_with_suffix(right)
    ):
        return False
    return right[0] not in NEVER_AFTER_SPACE


def _is_as_in_source(character: str, source: Neighbour) -> bool:
    """Return True if the source has the same punctuation, or attached letter, beside the code."""
    return is_same_punctuation(character, source.item) or (
        character == source.item and not source.space
    )


def _share_among_tags(
    pair: CodedPair,
    space: _Space,
    left: CharOrCode,
    tags: Sequence[Code],
    right: CharOrCode,
    style: SpacingStyle,
) -> list[_Space]:
    """Spread one space over the positions before each tag and after the last.

    `left` and `right` are the characters or placeholders around the tags, or '' at an end of the
    text.
    """
    source_spaces = _source_spaces(pair, space, left, tags, right)
    main_position = _main_position(tags, source_spaces)
    spaces = [_Space()] * (len(tags) + 1)
    if space.kept and space.kept == "".join(source_spaces.values()):
        return [_Space(source_spaces.get(position, "")) for position in range(len(spaces))]
    if len(space.kept) >= len(source_spaces) > 1:
        # Each position gets one character of the translation's space, and the main one the rest.
        remaining, n_extra = space.kept, len(space.kept) - len(source_spaces)
        for position in source_spaces:
            size = 1 + n_extra if position == main_position else 1
            spaces[position], remaining = _Space(remaining[:size]), remaining[size:]
        return spaces
    if style.mirrors_source:
        row = [left, *tags, right]
        for position, source_space in source_spaces.items():
            is_at_text_end = "" in row[position : position + 2]
            if not is_at_text_end:
                spaces[position] = _Space(added="\xa0" if source_space == "\xa0" else " ")
    if not space.is_empty:
        spaces[main_position] = space
    return spaces


def _main_position(tags: Sequence[Code], source_spaces: Mapping[int, str]) -> int:
    """Return the position among adjacent tags at which the translation's own space goes.

    That is after the closing tags and before the opening ones, or else the nearest position at
    which the source has a space.
    """
    last_closing = max((n for n, tag in enumerate(tags) if tag.role is Role.CLOSE), default=-1)
    later_openings = (n for n in range(last_closing + 1, len(tags)) if tags[n].role is Role.OPEN)
    outermost = next(later_openings, len(tags))
    return min(source_spaces, key=lambda position: abs(position - outermost), default=outermost)


def _source_spaces(
    pair: CodedPair, space: _Space, left: CharOrCode, tags: Sequence[Code], right: CharOrCode
) -> dict[int, str]:
    """Return the source's white space at each position among the tags that should keep it.

    Position n is before tag n. The arguments are those of `_share_among_tags`.
    """
    source_spaces = {}
    for position, (previous, following) in enumerate(pairwise([left, *tags, right])):
        were_neighbours = position > 0 and pair.after[tags[position - 1]].item is following
        if not were_neighbours and _are_nested_ends(previous, following):
            continue  # The words that stood between them in the source have moved elsewhere.
        # At an end of the text, a space may have been trimmed. Elsewhere there never was one.
        may_be_trimmed = "" in (left, right) and all(map(_takes_spaces, (previous, following)))
        if not space.is_empty or were_neighbours or may_be_trimmed:
            source_space = _source_space_at(pair, position, left, tags, right)
            if source_space:
                source_spaces[position] = source_space
    if right in (".", ",", ")") and len(source_spaces) > max(1, len(space.kept)):
        source_spaces.pop(len(tags), None)
    return source_spaces


def _source_space_at(
    pair: CodedPair, position: int, left: CharOrCode, tags: Sequence[Code], right: CharOrCode
) -> str:
    """Return the white space that the source has beside the tags on either side of a position.

    A tag that touches punctuation in the source is given a space, so as not to touch a word here.
    """
    if position == 0:
        neighbour = pair.before[tags[0]]
        touches_word = tags[0].role is Role.OPEN and _is_letter_or_digit(left)
    elif position == len(tags):
        neighbour = pair.after[tags[-1]]
        touches_word = tags[-1].role is Role.CLOSE and _is_letter_or_digit(right)
    else:
        return pair.after[tags[position - 1]].space or pair.before[tags[position]].space
    needs_space = touches_word and not _is_letter_or_digit(neighbour.item)
    return neighbour.space or (" " if needs_space else "")


def _are_nested_ends(first: CharOrCode, second: CharOrCode) -> bool:
    """Return True for two opening codes, or for two closing codes."""
    if not isinstance(first, Code) or not isinstance(second, Code):
        return False
    return first.role is second.role and first.role in (Role.OPEN, Role.CLOSE)


def _takes_spaces(item: CharOrCode) -> bool:
    """Return True for a code, or for a character of a script that is written with spaces."""
    return not isinstance(item, str) or (item != "" and not needs_no_space(item))


def _is_letter_or_digit(item: CharOrCode) -> bool:
    """Return True if a segment's item is a letter or a digit, and not punctuation or a code."""
    return isinstance(item, str) and item.isalnum()
