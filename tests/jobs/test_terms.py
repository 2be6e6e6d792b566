"""Terms of several words, and looking one up."""

from pathlib import Path

import pytest
from conftest import TINY

from shiftalign import (
    Aligner,
    Alignment,
    Link,
    ShiftalignError,
    extract_terms,
    lexicon_from_file,
    look_up,
    look_up_in_file,
)
from shiftalign.formats.glossary import read_glossary
from shiftalign.terminology import counting, sketch
from shiftalign.terminology.extraction import CorpusTerms
from shiftalign.terminology.sides import sides_of_alignments

CORPUS = [
    (
        "Replace the circuit breaker .",
        "Ersetzen Sie den Leistungsschalter .",
        "0-0 1-2 2-3 3-3 4-4",
    ),
    ("The circuit breaker is hot .", "Der Leistungsschalter ist heiß .", "0-0 2-1 3-2 4-3 5-4"),
    ("Test each Circuit Breaker", "Jeden Leistungsschalter prüfen", "0-2 1-0 2-1 3-1"),
    ("A new circuit breaker", "Ein neuer Schutzschalter", "0-0 1-1 2-2 3-2"),
    ("The circuit is open .", "Der Stromkreis ist offen .", "0-0 1-1 2-2 3-3 4-4"),
    ("Switch it off .", "Schalten Sie es aus .", "0-0 0-3 1-2 2-3 3-4"),
    ("The %s is in bay 2", "Der %s ist in Feld 2", "0-0 1-1 2-2 3-3 4-4 5-5"),
]
ALIGNMENTS = [
    Alignment(
        tuple(source.split()),
        tuple(target.split()),
        tuple(Link(*map(int, link.split("-")), 1.0) for link in links.split()),
    )
    for source, target, links in CORPUS
]


@pytest.fixture
def corpus_files(write):
    text = write("text", "".join(f"{source} ||| {target}\n" for source, target, _ in CORPUS))
    links = write("links", "".join(f"{line}\n" for _, _, line in CORPUS))
    return text, links


@pytest.fixture
def lexicon(cli, corpus_files):
    text, links = corpus_files
    return lambda *flags, **options: cli("lexicon", *flags, text, "--links", links, **options)


def test_a_term_comes_whole_and_first_even_if_a_link_is_missing():
    terms = extract_terms(iter(ALIGNMENTS))
    assert terms[0][:4] == ("circuit breaker", "Leistungsschalter", 3, 0.75)
    for entry in terms:
        words = entry.source.lower().split()
        assert {words[0], words[-1]}.isdisjoint({"the", "is", "a", ".", "%s", "2"})
    assert max(len(k.source.split()) for k in extract_terms(ALIGNMENTS, max_words=1)) == 1
    assert extract_terms(ALIGNMENTS, min_count=2) == terms[:1]


def test_past_the_limit_the_rarest_are_forgotten_with_a_warning(monkeypatch, caplog):
    monkeypatch.setattr(counting, "MAX_CANDIDATES", 8)
    terms = extract_terms([ALIGNMENTS[0], ALIGNMENTS[2]] * 2 + ALIGNMENTS)
    assert terms[0].source.lower() == "circuit breaker" and "are left out" in caplog.text


def test_candidates_and_spellings_are_bounded_even_if_all_are_common(monkeypatch):
    def count_all():
        pairs = list(sides_of_alignments(ALIGNMENTS * 2))
        candidates = CorpusTerms(pairs, (None, None), 4, 1).counts.candidates.values()
        return len(candidates), sum(len(candidate.spellings) - 1 for candidate in candidates)

    n_candidates, n_further_spellings = count_all()
    assert n_candidates > 6 and n_further_spellings > 0
    monkeypatch.setattr(sketch, "_MAX_COUNT", 2)  # All candidates now reach the highest count.
    monkeypatch.setattr(counting, "MAX_CANDIDATES", 5)
    monkeypatch.setattr(counting, "_MAX_FURTHER_SPELLINGS", 0)
    assert count_all() == (6, 0)


def test_real_links_give_terms_in_a_script_without_spaces(labse):
    pairs = [
        ("Replace the hard disk.", "更换硬盘。"),
        ("The hard disk is full.", "硬盘已满。"),
        ("The operating system needs a hard disk.", "操作系统需要硬盘。"),
        ("Update the operating system.", "更新操作系统。"),
    ]
    terms = extract_terms(labse.align_batch(pairs, raw=True))
    assert {k[:2] for k in terms[:2]} == {("hard disk", "硬盘"), ("operating system", "操作系统")}


def test_looking_up():
    first, second = look_up("CIRCUIT  breaker", ALIGNMENTS)
    assert (first[:3], second[:3]) == (
        ("Leistungsschalter", 3, "source"),
        ("Schutzschalter", 1, "source"),
    )
    assert second.examples == (("A new [[circuit breaker]]", "Ein neuer [[Schutzschalter]]"),)
    assert look_up("switch", ALIGNMENTS)[0].translation == "Schalten … aus"
    assert look_up("stromkreis", ALIGNMENTS)[0][:3] == ("circuit", 1, "target")
    assert look_up("Sie", ALIGNMENTS)[0][:2] == ("", 2)
    assert look_up("break", ALIGNMENTS) == []


@pytest.mark.parametrize(
    "call",
    [
        lambda: look_up(" ", ALIGNMENTS),
        lambda: look_up("a", ["text"]),
        lambda: extract_terms(ALIGNMENTS, max_words=9),
        lambda: extract_terms(None),
    ],
)
def test_wrong_arguments(call):
    with pytest.raises(ShiftalignError):
        call()


@pytest.mark.parametrize("name", ["a.tbx", "a.csv", "a.xlsx"])
def test_terms_are_read_back_as_a_glossary(name, lexicon, tmp_path):
    lexicon("--phrases", "3", "--langs", "en,de", "-o", tmp_path / name)
    glossary = read_glossary(str(tmp_path / name), ("en", "de"))
    assert glossary.entries["circuit breaker"].target == "Leistungsschalter"


def test_phrases_takes_a_number(lexicon):
    assert lexicon("--phrases", "--min-count=1").stdout == lexicon("--phrases", "4").stdout
    assert lexicon("--phrases=2").stdout == lexicon("--phrases", "2").stdout
    lexicon("--phrases", "-1", status=2)
    for number in "0", "9":
        assert "from 1 to 8" in lexicon("--phrases", number, status=1).stderr


def test_lookup_as_a_page_and_as_a_table(lexicon, tmp_path):
    shown = lexicon("--lookup", "circuit breaker").stdout
    assert shown.startswith("circuit breaker: 4 times in the source\n\n    3  Leistungsschalter\n")
    assert "Ein neuer [[Schutzschalter]]" in shown
    lexicon("--lookup", "circuit breaker", "-o", tmp_path / "a.csv")
    assert "circuit breaker,Schutzschalter,1," in (tmp_path / "a.csv").read_text()
    assert "not found" in lexicon("--lookup", "fuse").stderr


def test_lookup_finds_words_with_marks_on_them_and_those_with_no_translation(cli, write):
    path = write("a.tsv", "The fuse.\tDie Sicherung.\nA fuse, then\t\n")
    shown = cli("lexicon", path, "--lookup", "fuse", "--model", TINY).stdout
    assert shown.startswith("fuse: 2 times") and "A [[fuse]], then" in shown


def test_a_file_gives_from_python_what_the_command_writes(lexicon, corpus_files, tmp_path, capsys):
    text, links = map(Path, corpus_files)
    assert lexicon_from_file(text, links=links, phrases=4) == extract_terms(ALIGNMENTS)
    assert look_up_in_file("switch", text, links=links) == look_up("switch", ALIGNMENTS)
    assert capsys.readouterr().out == ""
    calls = []
    output = tmp_path / "a.tsv"
    lexicon_from_file(text, links=links, output=output, progress=lambda *call: calls.append(call))
    assert output.read_text("utf-8") == lexicon().stdout
    assert calls[-1] == ("Counting", len(CORPUS), len(CORPUS))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"phrases": 9}, "`phrases` is a number from 1 to 8"),
        ({"output": "a.tbx"}, "give `langs`"),
        ({"target": "missing.txt"}, "missing.txt"),
    ],
)
def test_bad_input_is_refused_before_a_model_loads(corpus_files, arguments, message):
    with pytest.raises(ShiftalignError, match=message):
        lexicon_from_file(corpus_files[0], aligner=Aligner("no/such-model", lazy=True), **arguments)


def test_phrases_and_lookup_are_not_taken_together(lexicon):
    assert "not both" in lexicon("--phrases", "2", "--lookup", "fuse", status=2).stderr
