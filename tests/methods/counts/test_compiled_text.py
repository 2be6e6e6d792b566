"""The compiled way from strings to lines of links gives what Python's way gives."""

import json
import re

import invented
import numpy as np
import pytest
import texts
from hypothesis import example, given, settings, strategies as st

from shiftalign import Aligner, train
from shiftalign.formats.files import count_lines, read_lines
from shiftalign.formats.records import Row
from shiftalign.links.alignment import pharaoh
from shiftalign.methods.counts.blocks import BlockLinks
from shiftalign.methods.counts.encoded import EncodedPairs, EncodedWords
from shiftalign.methods.counts.index import WordIndex
from shiftalign.pipeline.checkpoints import hashed_form
from shiftalign.text.words import (
    MAX_CHARACTERS,
    MAX_WORDS,
    as_pair,
    is_plainly_alignable,
    looks_raw,
    split,
    why_unalignable,
)

pytestmark = pytest.mark.slow

CORPUS = invented.labelled(600, seed=3)
PARTS = [
    *CORPUS[0][0].split(),
    *CORPUS[0][1].split(),
    "Hello",
    "eightbytes",
    "你好世界啊",
    "😀",
    "7",
]
PARTS += [*" " * 12, *"\t\t\u00a0\u3000\u2028\x85\x0b\x1f\ufeff\0.,!。、？"]
PLAIN = st.lists(st.sampled_from(PARTS), max_size=14).map("".join)
ANY = st.lists(st.sampled_from([*PARTS, "\r", "\n", "\r\n", "\udcff"]), max_size=14).map("".join)
SENTENCES = ANY | st.lists(ANY, max_size=3)
PAIRS = st.lists(st.tuples(PLAIN, PLAIN), max_size=8) | st.lists(
    st.tuples(SENTENCES, SENTENCES), max_size=4
)
TOO_LONG = [("a " * MAX_WORDS, "b"), ("a " * (MAX_WORDS + 1), "b"), ("c", "d e")]


@pytest.fixture(scope="module", params=["learned", "saved and swapped"])
def session(request, tmp_path_factory):
    pairs = [pair[:2] for pair in CORPUS]
    if request.param == "learned":
        session = Aligner(method="counts").pipeline.session()
    else:
        folder = tmp_path_factory.mktemp("counts")
        (folder / "text").write_text(texts.bitext(pair[::-1] for pair in pairs), "utf-8")
        train(folder / "text", output=folder / "model", method="counts")
        session = Aligner(folder / "model", fast=True).pipeline.session()
    session.start(*session.learn(pairs, raw=False))
    return session


@settings(max_examples=100)
@given(PAIRS)
@example(TOO_LONG)
@example([("é" * MAX_CHARACTERS, "b"), ("a" * (MAX_CHARACTERS + 1), "b")])
def test_pairs_have_the_words_that_python_finds(pairs):
    encoded, wanted = EncodedPairs.of(pairs), list(map(as_pair, pairs))
    alignable = [k for k, pair in enumerate(wanted) if not why_unalignable(pair)]
    assert encoded.indices.tolist() == alignable
    assert encoded.sizes.tolist() == [list(map(len, wanted[k])) for k in alignable]
    for side, words in enumerate(encoded.sides):
        assert words.decoded() == [word for k in alignable for word in wanted[k][side]]
    assert encoded.hashes().tolist() == EncodedPairs.of(wanted).hashes().tolist()
    assert {k for k, pair in enumerate(pairs) if all(map(is_plainly_alignable, pair))} <= {
        *alignable
    }


@settings(max_examples=80)
@given(pairs=PAIRS)
@example(pairs=TOO_LONG)
def test_lines_have_the_links_errors_and_warnings_of_alignments(session, pairs):
    pairs = [CORPUS[1][:2], *pairs, CORPUS[2][:2]]
    alignments = [result for window in session.align(pairs, raw=False) for result in window]
    wanted = [(f"{result}\n", result.error, result.warnings) for result in alignments]
    assert session.pharaoh(pairs) == wanted and wanted[-1][0] == pharaoh(CORPUS[2][2]) + "\n"


@settings(max_examples=40)
@given(st.lists(st.lists(st.text("ab\0é", max_size=19), max_size=30), max_size=5))
def test_an_index_numbers_words_as_a_dictionary_does(batches):
    index, numbers = WordIndex(), {}
    for words in batches:
        encoded = EncodedWords.of(words)
        assert index.find(encoded).tolist() == [numbers.get(word, 0) for word in words]
        wanted = [numbers.setdefault(word, len(numbers) + 1) for word in words]
        assert index.add(encoded).tolist() == wanted
    assert list(index) == list(numbers)


def test_links_are_written_with_any_number_of_digits():
    cells = [(0, 9), (10, 99), (100, 999), (1000, 4095)]
    links = BlockLinks(np.array(cells, np.int32), np.ones(4, np.float32), np.array([0, 0, 4, 4]))
    assert links.lines() == ["\n", pharaoh(cells) + "\n", "\n"]


@settings(max_examples=200)
@given(ANY)
def test_the_sign_of_raw_text_is_a_mark_after_letters(text):
    attached = r"[^\W\d_]{2}[,!?](?: |$)|[^\W\d_]{5}\.$|\w{4}[，、。]\w|\w{6}[。！？]$"
    has_lone_mark = bool(set(".!?,，、。") & set(split(text)))
    wanted = bool(re.search(attached, text.strip())) and not has_lone_mark
    assert looks_raw(text, split(text)) == wanted


@given(SENTENCES, SENTENCES, ANY)
def test_checkpoints_hash_a_row_as_json(source, target, row_id):
    wanted = json.dumps([source, target, row_id]).encode()
    assert hashed_form(Row(source, target, id=row_id)) == wanted


@pytest.mark.parametrize("start", ["", "a\rb\n", "x" * (MAX_CHARACTERS + 9) + "\n"], ids=len)
@pytest.mark.parametrize("rest", ["a", "a\n", "a\n\n", "a\nb\r\nc\rd", "a\n" * 40_000], ids=len)
def test_lines_are_counted_as_they_are_read(start, rest, tmp_path):
    path = tmp_path / "text"
    path.write_bytes((start + rest).encode())
    n_read = len(list(read_lines(str(path), "utf-8", MAX_CHARACTERS)))
    assert count_lines(str(path), "utf-8") == n_read


def test_two_files_as_people_save_them_give_the_same_in_both_formats(cli, tmp_path):
    odd = [b"", b" \t", b"ba\xc2\xa0be\xc2\xa0bi", b"ba\xffbe", b"ba\rbe", b"x" * 300_000]
    files = []
    for side, ending in (0, b"\r\n"), (1, b"\n"):
        lines = [pair[side].encode() for pair in CORPUS]
        lines[550:550] = [b"pa pe"] * len(odd) if side else odd
        files.append(tmp_path / str(side))
        files[-1].write_bytes(b"\xef\xbb\xbf" + ending.join(lines))
    plain, full = (
        cli("align", *files, "--method", "counts", "--format", name)
        for name in ("pharaoh", "jsonl")
    )
    records, lines = map(json.loads, full.stdout.split("\n")[:-1]), plain.stdout.splitlines()
    assert lines == [pharaoh(link[:2] for link in record["links"]) for record in records]
    assert (lines[0], lines[-1]) == (pharaoh(CORPUS[0][2]), pharaoh(CORPUS[-1][2]))
    assert plain.stderr == full.stderr and plain.stderr.count("line 55") == len(odd)
