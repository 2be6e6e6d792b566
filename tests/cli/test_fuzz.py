"""Each parser, given a good file with parts lost, doubled and swapped for troublesome ones, gives a
result or a message that names the file."""

import contextlib
import gzip
import tracemalloc
from functools import partial

import pytest
from hypothesis import given, settings, strategies as st
from random_links import random_linker

from shiftalign import ShiftalignError
from shiftalign.formats.annotations import labelled_words, markup, spans
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.datasets.records import JsonFile
from shiftalign.formats.glossary import read_glossary
from shiftalign.formats.link_file import LinkFile
from shiftalign.formats.records import InputFile
from shiftalign.formats.sentences import read_sentences
from shiftalign.formats.table import DatasetType, LocalisationType, file_types, type_by_suffix
from shiftalign.formats.xlsx.new import workbook_bytes
from shiftalign.jobs.pair.reading import read_document
from shiftalign.jobs.project.localisation import project_units
from shiftalign.placing.tree import CodedPair
from shiftalign.segments.markup import parse_markup
from shiftalign.training import config

TROUBLE = [
    *(char.encode() for char in "\n\r\t \0\"',;<>&/{}[]()#=-.:|\\09pe²٣\ufeff\u2028\u00a0🙂"),
    *(b"\xff", b"\xed\xa0\x80", b"\\ud800", b"|||", b"null", b"true", b"-1", b"1e999", b"NaN"),
    *(
        b"[]",
        b"{}",
        b"0.5",
        b"9" * 5000,
        b"[" * 2000,
        b"&#0;",
        b"&#x110000;",
        b"<![CDATA[",
        b"<!--",
    ),
]
LANGS = "en", "fr"
TUV = '<tuv xml:lang="{}"><seg>a <bpt i="1">x</bpt>b</seg></tuv>'
TERM = '<langSet xml:lang="{}"><tig><term>{}</term></tig></langSet>'


def pairs(path):
    return list(Bitext(path, langs=LANGS))


def links(path):
    return list(LinkFile(path))


def glossary(path):
    return read_glossary(path, LANGS)


def document(path):
    return read_document(InputFile(path), "de", lines=False)


def units(path):
    read = type_by_suffix(LocalisationType, path).read(InputFile(path), None)
    return list(project_units(read, random_linker(), None))


def dataset(name):
    def read(path):
        stretches = file_types(DatasetType)[name].read(*(JsonFile(InputFile(path)) for _ in "ab"))
        return [own.render([[(0, 1)] * len(k.spans) for k in own.items]) for own in stretches]

    return read


PO = (
    'msgid ""\nmsgstr "Content-Type: charset=latin-1\\nPlural-Forms: plural=n>1;"\n\n'
    '#, c-format\nmsgctxt "a"\nmsgid "%d <b>a</b>"\nmsgid_plural "%d b"\nmsgstr[0] "x"\n"y"\n'
)
FILES = {
    "a.po": (lambda path: list(Bitext(path)), PO),
    "units.po": (units, PO),
    "units.tmx": (units, f"<tmx><tu>{TUV.format('en')}<tuv><seg>x y</seg></tuv></tu></tmx>"),
    "units.xlf": (
        units,
        "<xliff><trans-unit><source>{n, plural, one {a <x/>}} <g>b</g></source>"
        "<target>{n, plural, one {x}} y</target></trans-unit></xliff>",
    ),
    "squad.json": (
        dataset("squad"),
        '{"data": [{"paragraphs": [{"context": "a b", "qas": [{"id": 1, "answers": '
        '[{"text": "b", "answer_start": 2}]}]}]}]}',
    ),
    "tasks.json": (
        dataset("label-studio"),
        '[{"data": {"text": "a b"}, "annotations": '
        '[{"result": [{"value": {"start": 0, "end": 1}}]}]}]',
    ),
    "doccano.jsonl": (dataset("doccano"), '{"text": "a b", "label": [[0, 1, "X"]]}\n'),
    "document.txt": (document, "A b c\nd. E f.\n\n- g\n- h\n"),
    "a.md": (document, "---\na: b\n---\n# A\n\n*b* [c](d).\n\n| e |\n|---|\n| f |\n"),
    "a.html": (document, '<html><p>A<br>b <a href="#fn1">1</a>&amp;</p><style>c</style></html>'),
    "a.srt": (document, "1\n00:00:01,000 --> 00:00:02,000\n<i>A</i>\n- b.\n"),
    "a.vtt": (document, "WEBVTT\n\nNOTE a\n\n00:01.000 --> 00:02.000\n<v b>C &amp; d.\n"),
    "a.txt": (pairs, 'a b ||| x y\n"c ""d"""\tz\n'),
    "a.jsonl": (pairs, '{"source": ["a", "b"], "target": "x y"}\n'),
    "a.tsv": (pairs, 'id\ten\tfr\n1\t"a\nb"\tx\n2\tc\ty\n'),
    "a.csv": (pairs, 'Title\nid,en,fr\n1,"a,\nb",x\n,,\n2,c,y\n'),
    "a.xlsx": (pairs, workbook_bytes([["source", "target"], ["a b", "x"]])),
    "terms.xlsx": (glossary, workbook_bytes([["a b", "x"]])),
    "a.en": (lambda path: list(Bitext(path, path)), "a b\nc\n"),
    "sentences.txt": (lambda path: list(read_sentences(path, "utf-8", None)), "a b\nc\n"),
    "tagged": (lambda path: list(markup.read(InputFile(path))), "a <b>b</b>\nc\n"),
    "a.tmx": (pairs, f"<tmx><body><tu>{TUV.format('en')}{TUV.format('fr')}</tu></body></tmx>"),
    "a.xlf": (
        pairs,
        '<xliff><file source-language="en" target-language="fr"><trans-unit id="1">'
        "<source>a</source><target>b <g>c</g></target></trans-unit></file></xliff>",
    ),
    "pharaoh": (links, "1\t0-0 1p2\n2\t3-1\n"),
    "naacl": (links, "1 1 2 S 0.9\n03 0 1 P\n"),
    "a3": (links, "# Sentence pair (1)\nx y\nNULL ({ }) a ({ 1 2 })\n"),
    "links.jsonl": (links, '{"source": ["a"], "target": ["b"], "links": [[0, 0, 0.5]]}\n'),
    "terms.csv": (glossary, 'en;fr;count\n"a; b";x;3\nc;y;1\n'),
    "terms.tbx": (
        glossary,
        f"<martif><termEntry>{TERM.format('en', 'a')}{TERM.format('fr', 'b')}</termEntry></martif>",
    ),
    "sentences.jsonl": (
        lambda path: list(read_sentences(path, "utf-8", None)),
        '{"source": "a b", "terms": {"a": "x"}}\n',
    ),
    "a.conll": (
        lambda path: list(labelled_words.read(InputFile(path))),
        "# id = 1\n1\ta\tB-X\n2\tb\tI-X\n\n-DOCSTART- O\n\nc O\n",
    ),
    "a.conllu": (
        lambda path: list(labelled_words.read_translations(InputFile(path))),
        "# sent_id = 1\n1-2\tab\n1\ta\t_\tX\t_\t_\t0\troot\t_\tA=b\n2\tb\n\n1\tc\n",
    ),
    "spans.jsonl": (
        lambda path: list(spans.read(InputFile(path))),
        '{"id": 1, "text": "a b", "spans": [{"start": 0, "end": 1, "text": "a"}, [2, 3, "X"]]}\n',
    ),
    "texts.jsonl": (
        lambda path: list(spans.read_translations(InputFile(path))),
        '{"text": "a b"}\n',
    ),
    "a.toml": (
        lambda path: config.load(config.TrainConfig, "cpu", path),
        'seed = 3\n[model]\nwidth = 64\n[module]\noptimizer = "adam"\nwarmup = 0.1\n',
    ),
}
edits = st.lists(
    st.tuples(st.integers(0, 9999), st.integers(0, 4), st.sampled_from([b"", None, *TROUBLE])),
    min_size=1,
    max_size=3,
)


def spoilt(text, changes):
    data = text.encode() if isinstance(text, str) else text
    for place, length, new in changes:
        start = place % (len(data) + 1)
        old = data[start : start + length]
        data = data[:start] + (old * 2 if new is None else new) + data[start + length :]
    return data


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
def test_a_spoilt_file(name, tmp_path):
    (read, text), path = FILES[name], tmp_path / name
    path.write_bytes(spoilt(text, []))
    assert read(str(path))

    @settings(max_examples=300)
    @given(edits.map(partial(spoilt, text)) | st.binary(max_size=60))
    def check(data):
        path.write_bytes(data)
        try:
            read(str(path))
        except ShiftalignError as error:
            assert (
                name in str(error) and len(str(error)) < 1000 and len(str(error).splitlines()) == 1
            )

    check()


@pytest.mark.slow
@settings(max_examples=500)
@given(edits)
def test_spoilt_markup_is_refused_or_its_tags_lie_within_their_parents(changes):
    def check(tag):
        for child in tag.children:
            assert tag.span[0] <= child.span[0] <= child.span[1] <= tag.span[1]
            check(child)

    text = 'a <b c="&gt;">d<br>e</b> <bx id="1"/>f&amp;<ex id="1"/><ph>&lt;i></ph><!-- g -->'
    with contextlib.suppress(ShiftalignError):
        segment, _ = parse_markup(spoilt(text, changes).decode(errors="replace"))
        check(CodedPair(segment, "x", "icu").root)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "start", "part", "message"),
    [
        ("a.tmx", "<tmx><body><tu><tuv><seg>", "<ph/>", "over 500,000 tags"),
        ("a.tmx", "<tmx><body><tu><tuv><seg>", "a ", "well-formed"),
        ("pharaoh", "", "0-0 ", "over 10,000,000 characters"),
        ("terms.csv", '"', "a b\n", "field larger"),
        ("a.conll", "", "a O\n", "over 4,096 tokens"),
        ("a.toml", "", "\n", "too long"),
    ],
)
def test_input_past_a_limit_is_refused_long_before_its_end(name, start, part, message, tmp_path):
    block = gzip.compress(part.encode() * 2_000_000)
    path = tmp_path / f"{name}.gz"
    path.write_bytes(gzip.compress(start.encode()) + block * 20 + b"no gzip, and never reached")
    with pytest.raises(ShiftalignError, match=message):
        FILES[name][0](str(path))


@pytest.mark.parametrize(
    "name",
    ["a.jsonl", "a.en", "sentences.txt", "sentences.jsonl", "spans.jsonl", "texts.jsonl", "tagged"],
)
def test_n_lines_give_n_records_whatever_their_bytes(name, tmp_path):
    (read, text), path = FILES[name], tmp_path / name
    first = text.encode().splitlines()[0]

    @settings(max_examples=25)
    @given(st.lists(st.binary(max_size=20) | edits.map(partial(spoilt, first)), max_size=4))
    def check(lines):
        path.write_bytes(
            b"".join(
                line.replace(b"\n", b"") + b"\n"
                for line in [first, *(b"{" + k + b"x" for k in lines)]
            )
        )
        assert len(read(str(path))) == len(lines) + 1

    check()


def test_a_huge_record_is_never_held_whole(write):
    path = write("a.jsonl.gz", gzip.compress(b'{"source": "' + b"a" * 60_000_000 + b"\n{}\n", 1))
    tracemalloc.start()
    first, _ = pairs(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "2,000,000 characters" in first.error and peak < 20_000_000
