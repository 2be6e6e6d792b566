"""Spell the two sides of a bead as TMX, with the inline codes that they have in their documents."""

from collections.abc import Iterator, Sequence
from itertools import count, groupby

from shiftalign.formats.documents.inline import NOTE_TAG, cut_segment
from shiftalign.formats.xml import escaped, quoted
from shiftalign.links.alignment import Bead
from shiftalign.segments.segment import Code, Role, Segment
from shiftalign.text.passages import DocumentSentence
from shiftalign.text.sentences import join_texts

_TMX_TYPES = {
    **dict.fromkeys(["b", "strong"], "bold"),
    **dict.fromkeys(["i", "em"], "italic"),
    "u": "ulined",
    "a": "link",
    "img": "image",
    "br": "lb",
    NOTE_TAG: "fnote",
}
"""The value of TMX's attribute `type` for each tag that the standard has one for."""


def tmx_contents(bead: Bead) -> tuple[str, str]:
    """Return the content of the <seg> of a bead's source, and of its target's."""
    source = _segment_of(bead.source_sentences, bead.source_text)
    target = _segment_of(bead.target_sentences, bead.target_text)
    return spell_as_tmx(source, target)


def spell_as_tmx(source: Segment, target: Segment) -> tuple[str, str]:
    """Return two segments as the contents of <seg>s, with each code's markup as native code.

    A target's code has the same `x` as the source's code that it corresponds to.
    """
    source_codes, target_codes = _lone_and_start_codes(source), _lone_and_start_codes(target)
    source_ids = {position: number for number, position in enumerate(source_codes, 1)}
    target_ids = {
        position: source_ids[partner]
        for position, partner in _match_codes(target_codes, source_codes).items()
    }
    new_ids = count(len(source_ids) + 1)
    target_ids |= {
        position: next(new_ids) for position in target_codes if position not in target_ids
    }
    return "".join(_spell(source, source_ids)), "".join(_spell(target, target_ids))


def _segment_of(sentences: Sequence[DocumentSentence], text: str) -> Segment:
    """Return one side of a bead with its codes. `text` is the same side without them."""
    if not any(sentence.passage_segment for sentence in sentences):
        return Segment(text)
    parts: list[str | Code] = []
    previous_text = ""
    for _, same_block in groupby(sentences, lambda sentence: sentence.block):
        segment = _cut_from_passage(list(same_block))
        parts += [join_texts([previous_text[-1:], segment.text[0]])[1:-1], *segment.parts()]
        previous_text = segment.text
    return Segment(parts)


def _cut_from_passage(sentences: Sequence[DocumentSentence]) -> Segment:
    """Return consecutive sentences of one passage, with every pair of codes closed."""
    whole = sentences[0].passage_segment
    if whole is None:
        return Segment(join_texts(sentence.text for sentence in sentences))
    # Cutting where the previous sentence ends leaves a code that follows its stop with it.
    start, end = len(whole.text[: sentences[0].span[0]].rstrip()), sentences[-1].span[1]
    cuts = [start] * (start > 0) + [end] * (not sentences[-1].ends_passage)
    segment = cut_segment(whole, cuts)[start > 0]
    # The space after the previous sentence follows only the pairs that were opened again.
    items = list(segment)
    first = next(
        k for k, item in enumerate(items) if isinstance(item, str) or item.role is not Role.OPEN
    )
    if start > 0 and items[first] == " ":
        del items[first]
    return Segment(items[:-1] if items[-1] == " " else items)


def _lone_and_start_codes(segment: Segment) -> dict[int, tuple[str, str]]:
    """Map the position of each code but the ends of pairs to its kind and its whole markup."""
    codes, end_of = segment.codes_by_position(), segment.pair_positions()
    ends = set(end_of.values())
    return {
        position: (
            f"{code.role.name} {_TMX_TYPES.get(code.tag_name, code.tag_name)}",
            code.markup + (codes[end_of[position]].markup if position in end_of else ""),
        )
        for position, code in codes.items()
        if position not in ends
    }


def _match_codes(
    codes: dict[int, tuple[str, str]], others: dict[int, tuple[str, str]]
) -> dict[int, int]:
    """Map codes to the others with the same markup, and then the rest to those of the same kind."""
    partners: dict[int, int] = {}
    for n_compared in 2, 1:
        taken = set(partners.values())
        free: dict[tuple[str, ...], list[int]] = {}
        for position in others:
            if position not in taken:
                free.setdefault(others[position][:n_compared], []).append(position)
        for position, description in codes.items():
            if position not in partners and (candidates := free.get(description[:n_compared])):
                partners[position] = candidates.pop(0)
    return partners


def _spell(segment: Segment, ids: dict[int, int]) -> Iterator[str]:
    """Yield a segment's escaped text and its codes as <bpt>, <ept> and <ph>, with these ids."""
    end_of = segment.pair_positions()
    start_of = {end: start for start, end in end_of.items()}
    position = 0
    for part in segment.parts():
        if isinstance(part, str):
            yield escaped(part)
        elif position in start_of:
            yield f'<ept i="{ids[start_of[position]]}">{escaped(part.markup)}</ept>'
        else:
            name = "bpt" if position in end_of else "ph"
            attributes = f' i="{ids[position]}"' * (name == "bpt") + f' x="{ids[position]}"'
            if part.tag_name:
                attributes += f" type={quoted(_TMX_TYPES.get(part.tag_name, f'x-{part.tag_name}'))}"
            yield f"<{name}{attributes}>{escaped(part.markup)}</{name}>"
        position += len(part) if isinstance(part, str) else 1
