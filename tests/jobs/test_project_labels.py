"""Carrying plain labels over, and reading and writing CoNLL-U."""

import json
import random
import re

import numpy as np
import pandas as pd
import pytest
from conftest import TINY
from hypothesis import given, strategies as st
from random_links import random_linker
from validators import conllu_errors

from shiftalign import Aligner, Alignment, Link, Projector, ShiftalignError
from shiftalign.formats.annotations.schemes import SchemeCheck
from shiftalign.jobs.project import labels as labels_module
from shiftalign.placing.word_labels import LinkedSentence, choose_labels
from shiftalign.text.words import Pair


def conllu(*lines):
    """Return a sentence of CoNLL-U. A row is a comment, or its first fields with commas between."""
    rows = [
        line if line[0] == "#" else "\t".join((line.split(",") + ["_"] * 8)[:10]) for line in lines
    ]
    return "\n".join(rows) + "\n\n"


ENGLISH = conllu(
    "# sent_id = a-7", "1,the,_,DET,DT", "2,red,_,ADJ,JJ", "3,car,_,NOUN,NN,_,_,_,_,NE=B-X"
) + conllu("# sent_id = a-9", "1,Anna,_,PROPN,NNP", "2,sleeps,_,VERB,VBZ")
FRENCH = conllu("# sent_id = a-7", "1,la", "2,voiture", "3,rouge") + conllu(
    "# sent_id = a-9", "1,Anna", "2,dort"
)
TAGGED = conllu("# sent_id = a-7", "1,la,_,DET", "2,voiture,_,NOUN", "3,rouge,_,ADJ") + conllu(
    "# sent_id = a-9", "1,Anna,_,PROPN", "2,dort,_,VERB"
)
COLUMNS = "the DET\nred ADJ\ncar NOUN\n\nAnna PROPN\nsleeps VERB\n"
TAGGED_COLUMNS = "la\tDET\nvoiture\tNOUN\nrouge\tADJ\n\nAnna\tPROPN\ndort\tVERB\n\n"


@pytest.fixture
def project(labse, write, tmp_path):
    """Project one text onto another, as files with these names, and return the output."""

    def project_texts(source, target, names="en.conllu fr.conllu out", **options):
        source_name, target_name, output = names.split()
        files = write(source_name, source), write(target_name, target)
        Projector(labse).project_file(*files, output=tmp_path / output, **options)
        return (tmp_path / output).read_bytes().decode()

    return project_texts


def linked(source, labels, target, links, vectors=None):
    """Return a sentence whose links are (source word, target word, probability)."""
    words = tuple(source.split()), tuple(target.split())
    alignment = Alignment(*words, tuple(Link(*link) for link in links))
    return LinkedSentence(alignment, labels.split(), vectors)


def labels_of_last(sentences):
    return [word.label for word in list(choose_labels(sentences))[-1]]


IN_ORDER = [(0, 0, 0.98), (1, 1, 0.98), (2, 2, 0.98)]
EVIDENCE = [
    linked(f"the {noun} {verb}s", "D N V", f"ka {noun}um {verb}it", IN_ORDER)
    for noun in ("dog", "cat", "owl", "fox")
    for verb in ("run", "eat", "hop")
]


def test_a_word_without_a_link_gets_what_the_file_says_of_it_or_of_its_ending():
    for word, label in ("KA", "D"), ("beeum", "N"), ("flyit", "V"):
        assert labels_of_last([*EVIDENCE, linked("x", "D", f"? {word} ?", [])])[1] == label


def test_a_new_word_gets_what_stands_beside_its_neighbours():
    assert labels_of_last([*EVIDENCE, linked("x", "V", "ka 犬 runit", [])])[1] == "N"


def test_the_file_overrules_a_weak_link():
    *_, (article, noun) = choose_labels(
        [*EVIDENCE, linked("dog", "N", "ka dogum", [(0, 0, 0.6), (0, 1, 0.98)])]
    )
    assert (article.label, article.source_word) == ("D", None)
    assert (noun.label, noun.source_word) == ("N", 0)


@pytest.mark.parametrize("n_labels", [2, 300])
def test_labels_that_only_the_annotator_could_know_follow_their_links(n_labels):
    rng = random.Random(0)
    sentences = [
        sentence._replace(
            labels=[str(rng.randrange(n_labels)) if rng.random() < 0.1 else "-" for _ in range(3)]
        )
        for sentence in EVIDENCE * 80
    ]
    chosen = [[word.label for word in words] for words in choose_labels(sentences)]
    assert chosen == [sentence.labels for sentence in sentences]


@pytest.mark.parametrize("is_known_language", [True, False])
def test_vectors_count_only_if_they_agree_with_the_links(is_known_language):
    vectors = np.eye(3)
    order = [0, 1, 2] if is_known_language else [1, 2, 0]
    evidence = [sentence._replace(vectors=(vectors, vectors[order])) for sentence in EVIDENCE]
    # By its ending the new word is a noun, and by its vector a verb.
    new_word = linked("x", "D", "? zum ?", [], (vectors[[0]], vectors[[0, 2, 0]]))
    assert labels_of_last([*evidence, new_word])[1] == ("V" if is_known_language else "N")


@given(
    st.lists(st.tuples(st.text("ABC", min_size=1, max_size=5), st.integers(1, 5)), max_size=4),
    st.integers(0, 99),
)
def test_each_word_gets_one_of_the_sources_labels_whatever_the_links(shapes, seed):
    rng = np.random.default_rng(seed)
    pairs = [Pair(("w",) * len(labels), ("v",) * n) for labels, n in shapes]
    sentences = [
        LinkedSentence(alignment, labels, (rng.random((len(labels), 4)), rng.random((n, 4))))
        for alignment, (labels, n) in zip(random_linker(seed).align(pairs), shapes, strict=True)
    ]
    all_labels = "".join(labels for labels, _ in shapes)
    for words, (labels, n) in zip(choose_labels(sentences), shapes, strict=True):
        assert len(words) == n
        for label, confidence, source_word in words:
            assert label in all_labels and 0 < confidence <= 1
            assert source_word is None or labels[source_word] == label


@pytest.mark.parametrize(
    ("labels", "scheme"),
    [
        ("O O", "bio"),
        ("B I O B", "bio"),
        ("B E S O", "bio"),
        ("S-PER O U-LOC", "bio"),
        ("B-PER 0 0 PER x y", "bio"),
        ("B-PER M-PER E-PER", "bio"),
        ("b-per i-per O", "bio"),
        ("PER-B PER-I O", "bio"),
        ("DET NOUN", "plain"),
        ("O PERSON PERSON", "plain"),
        ("S O", "plain"),
        ("S V O", "plain"),
        ("E B B", "plain"),
        ("A B I O", "plain"),
        ("E-mail Name Date", "plain"),
        ("N_NN V_VM S_X -LRB-", "plain"),
    ],
)
def test_the_labels_tell_their_scheme(labels, scheme):
    assert SchemeCheck(None, [labels.split()]).scheme == scheme


def test_plain_labels_in_python(labse):
    projector = Projector(labse)
    result = projector.labels("the red car", ["DET", "ADJ", "NOUN"], "la voiture rouge")
    assert result.labels == ("DET", "NOUN", "ADJ")
    assert [place[1:3] for place in result.placements[1:]] == [((2, 3), (1, 2)), ((1, 2), (2, 3))]
    pair = "the red car", "O I I", "la voiture rouge"
    assert projector.labels(*pair).labels == ("O", "B", "I")
    assert projector.labels(*pair, scheme="plain").labels == ("O", "I", "I")


def test_a_stream_keeps_its_order_through_parts_and_odd_sentences(labse, monkeypatch):
    monkeypatch.setattr(labels_module, "_MIN_PART_WORDS", 5)
    car = "the red car", "D A N", "la voiture rouge"
    odd_words = "car", "N", ["voiture", "\u200b", "x" * 500]
    items = [car, ("", [], "rien"), ("car", "N", ""), odd_words, car, car]
    results = list(Projector(labse).labels_stream(items))
    assert [len(result.labels) for result in results] == [3, 1, 0, 3, 3, 3]
    assert results[1].labels == ("_",) and results[1].error == "the source is empty"
    assert results[0].labels == results[-1].labels == ("D", "N", "A")


def test_sentences_that_do_not_correspond_get_a_warning(labse):
    result = Projector(labse).labels(
        "Prices rose sharply last year", "N V R A N", "Mein Hund schläft gern im Garten"
    )
    assert "may not correspond" in result.warnings[0]


@pytest.mark.parametrize(
    ("items", "scheme", "message"),
    [
        ([("a b", "B-X NOUN", "c")], None, "item 1 .*'NOUN' is not a label .* `scheme='plain'`"),
        ([("a", "N", "c")], "bio", "'N' is not a label such as O or B-LOC$"),
        ([("a", "N", "")] * 512 + [("a", "B-X", "c")], None, "item 513 .*'B-X' is a BIO label"),
        ([("a", [3], "c")], None, "3 is not a label"),
        ([("a", "N", "c")], "upos", "`scheme` is"),
    ],
)
def test_labels_of_two_schemes_are_refused(items, scheme, message):
    with pytest.raises(ShiftalignError, match=message):
        list(Projector(Aligner(TINY)).labels_stream(items, scheme=scheme))


def test_only_upos_changes_in_a_target(project, tmp_path):
    source = conllu("1,Anna,_,PROPN", "2,paid,_,VERB", "3,10000,_,NUM", "3.1,paid,_,VERB")
    rows = [
        "# newdoc",
        "#text=Anna payait 10 000 ",
        "1-2,Annapayait,_,_,_,_,_,_,_,SpaceAfter=No",
        "1,Anna,anna,{},NE,Case=Nom,2,nsubj,_,Gloss=a b|X",
        "2,payait,_,{}",
        "2.1,payait,_,AUX",
        "3,10 000,_,{}",
    ]
    output = project(source, conllu(*rows).format("_", "X", "_"))
    assert output == conllu(*rows).format("PROPN", "VERB", "NUM")
    assert conllu_errors(tmp_path / "out", level=1) == []


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace("\n\n", "\n \n\n").rstrip(),
        lambda text: text.replace("\t", "  "),
        lambda text: text.replace("\t_", "\t"),
        lambda text: text.replace("_\n", "_\t\n"),
    ],
    ids=["Windows", "blank lines", "spaces", "empty fields", "last tab"],
)
def test_conllu_as_people_save_it(project, saved):
    assert project(saved(ENGLISH), saved(FRENCH)) == TAGGED


@pytest.mark.parametrize(
    ("source", "target", "names"),
    [
        (ENGLISH, FRENCH, "en.conll fr.conll out.conll"),
        (ENGLISH, FRENCH.replace("\t_", ""), "en.conllu fr.txt out"),
        (COLUMNS, FRENCH, "en.conll fr.txt out"),
    ],
)
def test_conllu_is_told_by_its_content(project, source, target, names):
    assert project(source, target, names) == TAGGED


@pytest.mark.parametrize(
    "target", ["la voiture rouge\nAnna dort\n\n", "la\nvoiture\nrouge\n\nAnna\ndort"]
)
def test_a_plain_target_takes_the_sources_layout(project, target, tmp_path):
    output = project(ENGLISH, target, "en.conllu fr.txt out")
    assert re.sub("# text.*\n", "", output) == TAGGED and "# text = Anna dort\n" in output
    assert conllu_errors(tmp_path / "out", level=1) == []
    assert project(ENGLISH, target, "en.conllu fr.txt out.conll") == TAGGED_COLUMNS
    assert project(COLUMNS, target, "en.conll fr.txt out") == TAGGED_COLUMNS


def forms_of(output):
    return [line.split("\t")[1] for line in output.splitlines() if line[:1].isdigit()]


@pytest.mark.parametrize(
    ("target", "forms"),
    [
        ("„La voiture“, rouge.\nAnna dort.", "„ La voiture “ , rouge . Anna dort ."),
        ("红色的汽车。\n孩子喜欢睡觉。", "红色 的 汽车 。 孩子 喜欢 睡觉 。"),
        ("l'auto rouge-vif .\nMme. Anna dort .", "l'auto rouge-vif . Mme. Anna dort ."),
    ],
)
def test_only_an_untokenised_target_is_split_into_words(target, forms, project, tmp_path):
    output = project(ENGLISH, target, "en.conllu fr.txt out")
    assert forms_of(output) == forms.split()
    assert re.findall("# text = (.*)", output) == target.splitlines()
    problems = conllu_errors(tmp_path / "out", level=2)  # It has no trees, which level 2 wants.
    assert not [line for line in problems if "[L1 " in line or "METADATA" in line]


def test_raw_overrules_the_guess(project):
    names = "en.conllu fr.txt out"
    assert forms_of(project(ENGLISH, "la voiture.\nAnna dort.", names, raw=False))[1] == "voiture."
    output = project(ENGLISH, "l'auto rouge\nAnna dort", names, raw=True)
    assert forms_of(output)[:2] == ["l'", "auto"] and output.count("SpaceAfter=No") == 1
    with pytest.raises(ShiftalignError, match="has its words"):
        project(ENGLISH, FRENCH, raw=True)


def test_streams_take_dictionaries_and_frames(labse):
    projector, pair = Projector(labse), {"source": "red car", "target": "voiture rouge"}
    frame = pd.DataFrame([pair | {"labels": np.array(["A", "N"]), "spans": [[0, 3, "X"]]}])
    for table in frame, frame.to_dict("records"):
        assert list(next(projector.labels_stream(table)).labels) == ["N", "A"]
        assert next(projector.spans_stream(table)) == projector.spans(
            "red car", [[0, 3, "X"]], "voiture rouge"
        )
    tagged = frame.assign(source="<b>red</b> car")
    assert next(projector.markup_stream(tagged)).text == "voiture <b>rouge</b>"
    with pytest.raises(ShiftalignError, match="fields named source, labels, target"):
        next(projector.labels_stream([pair]))


def test_a_lone_sentence_is_read_in_either_layout(project):
    source, names = "red ADJ\ncar NOUN\n", "en.conll fr.txt out"
    assert project(source, "voiture rouge", names) == "voiture\tNOUN\nrouge\tADJ\n\n"
    assert project(source, "voiture N\nrouge A", names) == "voiture N NOUN\nrouge A ADJ\n\n"


def test_other_labels_keep_conllu_valid(project):
    def second_word(source, source_name, **options):
        output = project(source, FRENCH, f"{source_name} fr.conllu out", **options)
        return output.splitlines()[2].replace("\t", ",")

    assert second_word(ENGLISH, "en.conllu", field="xpos") == "2,voiture,_,_,NN,_,_,_,_,_"
    assert second_word(ENGLISH, "en.conllu", field="NE") == "2,voiture,_,_,_,_,_,_,_,NE=B-X"
    assert second_word(COLUMNS.replace("NOUN", "NN"), "en.conll") == "2,voiture,_,_,NN,_,_,_,_,_"
    entities = "the O\nred O\ncar B-X\n\nAnna B-PER\nsleeps O\n"
    assert second_word(entities, "en.conll") == "2,voiture,_,_,_,_,_,_,_,NER=B-X"


@pytest.mark.parametrize(
    "target",
    [
        FRENCH.replace("a-", "fr-"),
        FRENCH.replace("a-7", "1").replace("a-9", "2"),
        re.sub("#.*\n", "", FRENCH),
    ],
)
def test_ids_may_differ_by_language_or_only_count(project, target):
    assert "2\tdort\t_\tVERB" in project(ENGLISH, target)


@pytest.mark.parametrize(
    ("name", "source", "target", "flags", "message"),
    [
        ("a.conllu", ENGLISH, FRENCH.replace("a-9", "a-8"), [], "b, line 7: .*sent_id 'a-8'"),
        ("a.conllu", ENGLISH, FRENCH + conllu("1,Oui"), [], "a.conllu has 2 and .*b has 3"),
        ("a.conllu", ENGLISH, "la voiture\n", [], "a.conllu has 2 and .*b has 1"),
        ("a.conllu", ENGLISH, "a b c d e f g\n\nh i j k l m\n", [], "b, line 2 is empty"),
        ("a.conllu", ENGLISH, FRENCH.replace("\n\n", "\n"), [], "b, line 5: word 4 should"),
        ("a.conllu", ENGLISH, FRENCH.replace("rouge\t_", "rouge"), [], "b, line 4: .*eight more"),
        ("a.conllu", ENGLISH, FRENCH + "# sent_id = 3\n", [], "b ends in comments"),
        ("a.conllu", FRENCH, ENGLISH, [], "a.conllu has no labels, but"),
        ("a.conllu", ENGLISH, FRENCH, ["--field", "FEATS"], "no labels in FEATS.* --field"),
        ("a.conllu", ENGLISH, FRENCH, ["--field", "HEAD"], "--field is UPOS"),
        ("a.conll", COLUMNS, "a\n\nb\n", ["--field", "XPOS"], "--field is for CoNLL-U"),
        ("a.conll", "a\tN\nb\tV W\n", conllu("1,c"), [], "line 2: CoNLL-U does not allow 'V W'"),
        ("a.conll", "a B-X\n\nb o\n", "a\n\nb\n", [], "a.conll, line 3: .*--scheme plain"),
        ("a.conll", "a x N\nb x\nc x V\n", "a\n", [], "a.conll, line 2: a line needs"),
        ("a.conll", "1\ta\n2\tb\n3\tc\n4\td\n", "a\n", [], "a.conll, line 1: a line needs"),
        ("a.conll", "It is raining .\nCome in .\n", "a\n", [], "a line needs"),
        ("a.txt", "a\n", "b\n", ["--as", "xml", "--scheme", "bio"], "only for CoNLL"),
    ],
)
def test_bad_files_are_refused_before_a_model_loads(
    name, source, target, flags, message, cli, write
):
    files = write(name, source), write("b", target)
    result = cli("project", *files, *flags, "--model", "no/such-model", status=1)
    assert re.search(message, result.stderr) and not result.stdout


def test_the_command_reads_a_pipe_with_a_model_that_has_no_encoder(cli, write):
    source = write("a.conllu", conllu("1,baba,_,NOUN", "2,bebe,_,VERB"))
    result = cli("project", source, "-", "--model", TINY, "--format", "jsonl", stdin="papa pepe\n")
    record = json.loads(result.stdout)
    assert len(record["labels"]) == 2 and set(record["labels"]) <= {"NOUN", "VERB"}
    assert [place["target_span"] for place in record["placements"]] == [[0, 1], [1, 2]]
