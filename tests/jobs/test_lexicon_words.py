"""What counts as a word in a lexicon or a look-up: no accelerator's mark, and no part of C++."""

import pytest

from shiftalign import extract_terms, lexicon, look_up
from shiftalign.links.alignment import Alignment, Link
from shiftalign.links.pairs import RawPair


def all_linked(source, target):
    """Return a raw pair in which every word is linked to every word."""
    pair = RawPair.of(source, target)
    sources, targets = pair.words
    links = tuple(Link(i, j, 1.0) for i in range(len(sources)) for j in range(len(targets)))
    return pair.locate(Alignment(sources, targets, links))


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("fol&der", "Ord&ner", ("folder", "Ordner")),
        ("f&older", "Ordner", ("folder", "Ordner")),
        ("_folder", "Ord_ner", ("folder", "Ordner")),
        ("~folder", "~Ordner", ("folder", "Ordner")),
        ("&File", "文件(&F)", ("File", "文件")),
        ("max_size", "max_size", ("max_size", "max_size")),
    ],
)
def test_a_marked_word_is_counted_whole(source, target, expected):
    alignments = [all_linked(source, target)]
    assert [entry[:3] for entry in lexicon(alignments)] == [(*expected, 1)]
    terms = [] if source == target else [expected]  # A copy is no term.
    assert [entry[:2] for entry in extract_terms(alignments)] == terms
    assert look_up(expected[0], alignments)[0].translation == expected[1]


def test_tokenised_labels_with_stored_links(cli, write):
    corpus = write("a.txt", "New &folder ||| Neuer &Ordner\nf&older ||| O&rdner\n")
    result = cli("lexicon", corpus, "--links", write("a.links", "0-0 1-1\n0-0\n"))
    assert result.stdout.splitlines()[1].startswith("folder\tOrdner\t2\t")


@pytest.mark.parametrize(("term", "other"), [("C", "C++"), (".NET", "over. Net")])
def test_a_look_up_tells_a_term_from_other_words(term, other):
    alignments = [all_linked(term, "richtig"), all_linked(other, "falsch")]
    assert [rendering.translation for rendering in look_up(term, alignments)] == ["richtig"]
