"""Inline codes are shown as tokens, which give back exactly those codes."""

from hypothesis import given, strategies as st

from shiftalign.formats.localisation.code_tokens import read_tokens, with_tokens
from shiftalign.formats.localisation.xml_segments import read_segment
from shiftalign.formats.xml_reader import parse_element

PARTS = [
    *("a", "Word", " ", ".", "🙂", "&lt;1/&gt;", "&lt;b2&gt;", "&lt;/", "1&gt;"),
    *('<x id="1"/>', '<x id="1" ctype="lb"/>', '<x id="START_LINK"/>', '<x id="CLOSE_LINK"/>'),
    *('<bpt i="1">&lt;b></bpt>', '<ept i="1">&lt;/b></ept>', "<ph>%s</ph>", '<cp hex="41"/>'),
    '<ph id="2" dataRef="d"/>',
]
CONTENT = st.recursive(
    st.sampled_from(PARTS),
    lambda inner: st.lists(inner, max_size=4).map("".join) | inner.map('<g id="3">{}</g>'.format),
    max_leaves=10,
)


def segment_of(content):
    unit = parse_element(f"<seg>{content}</seg>")
    return read_segment(unit, unit.element, {"d": "<br/>"})


def outline(segment):
    return segment.markup, segment.readable_text(), [code.role for code in segment.codes]


@given(CONTENT, CONTENT)
def test_tokens_give_back_both_sides_and_the_places_of_their_letters(source, target):
    segments = segment_of(source), segment_of(target)
    texts, tables = with_tokens(*segments)
    for side, (text, segment) in enumerate(zip(texts, segments, strict=True)):
        read = read_tokens(text, tables, side)
        assert outline(read.segment) == outline(segment)
        for letter, (start, end) in zip(
            segment.readable_text(), read.readable_spans(), strict=True
        ):
            assert text[start:end] == letter or letter in " A"
