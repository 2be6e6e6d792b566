"""`pair` lets the translation settle doubtful sentence ends, and doubts a wrong pair."""

import pytest
from conftest import ROOT

from shiftalign import Pairer

MANUAL = [line.split("\t") for line in (ROOT / "examples/manual.tsv").read_text().splitlines()]

PARAGRAPHS = {
    "notes": [
        ("The bridge was built of stone.[1]", "Die Brücke wurde aus Stein gebaut.[1]"),
        ("A flood destroyed it.[2][3]", "Ein Hochwasser zerstörte sie.²"),
        ("It was never rebuilt.", "Sie wurde nie wieder aufgebaut."),
    ],
    "a note's number that is not raised": [
        ("The bridge was built of stone.1", "Die Brücke wurde aus Stein gebaut."),
        ("A flood destroyed it.", "Ein Hochwasser zerstörte sie."),
    ],
    "code": [
        (
            "Check that it exists: `${name:?error message}`.",
            "Prüfen Sie, ob sie existiert: `${name:?error message}`.",
        ),
        ("Then run the script.", "Starten Sie dann das Skript."),
    ],
    "Armenian": [
        ("My brother lives in the city.", "Եղբայրս ապրում է քաղաքում:"),
        ("He works at a school.", "Նա աշխատում է դպրոցում:"),
    ],
    "Hindi": [
        ("My brother lives in the city.", "मेरा भाई शहर में रहता है |"),
        ("He works at a school.", "वह एक स्कूल में काम करता है|"),
    ],
    "Amharic": [
        ("My brother lives in the city.", "ወንድሜ በከተማ ውስጥ ይኖራል፡፡"),
        ("He works at a school.", "እሱ በትምህርት ቤት ይሰራል፡፡"),
    ],
    "abbreviations on both sides": [
        ("He works at Sagar Pvt. Ltd. in Pune.", "तो पुण्यातील सागर प्रा. लि. मध्ये काम करतो."),
        ("His sister is a doctor.", "त्याची बहीण डॉक्टर आहे."),
    ],
    "titles on both sides": [
        (
            "Dr. Weber sells nails, screws etc. and tools.",
            "Dr. Weber verkauft Nägel, Schrauben usw. und Werkzeug.",
        ),
        ("Cpl. Smith is in Bonn today.", "Uffz. Smith ist heute in Bonn."),
    ],
    "an abbreviation that ends a sentence": [
        ("She moved to the U.S.", "Sie zog in die Vereinigten Staaten."),
        ("Peter stayed at home with Dr. Weber.", "Peter blieb bei Dr. Weber zu Hause."),
    ],
    "no capitals": [
        ("the train is late again.", "der zug hat wieder verspätung."),
        ("we will take a taxi.", "wir nehmen ein taxi."),
    ],
}
LINES = {
    "labels": [
        ("Open a recent document", "Ouvrir un document récent"),
        ("Save the current file", "Enregistrer le fichier actuel"),
        ("Print the selected pages", "Imprimer les pages choisies"),
        ("Do you want to quit now?", "Voulez-vous quitter maintenant ?"),
    ],
    "a transcript": [
        ("so we went down to the river", "alors on est descendus à la rivière"),
        ("and then it started to rain", "et puis il a commencé à pleuvoir"),
        ("did anybody have a coat?", "quelqu'un avait un manteau ?"),
    ],
}


@pytest.fixture(scope="module")
def pairer(labse):
    return Pairer(labse)


@pytest.mark.parametrize("name", [*PARAGRAPHS, *LINES])
def test_one_pair_for_each_sentence(name, pairer):
    pairs, separator = (LINES[name], "\n") if name in LINES else (PARAGRAPHS[name], " ")
    beads = pairer.pair(*map(separator.join, zip(*pairs, strict=True)))
    assert [(bead.source_text, bead.target_text) for bead in beads] == pairs
    assert [bead[:2] for bead in beads] == [((k,), (k,)) for k in range(len(pairs))]


def test_a_wrapped_sentence_stays_whole(pairer):
    source = "The mayor opened the bridge in\nBerlin on a Monday in March,\nafter years of work."
    target = "Der Bürgermeister eröffnete die\nBrücke in Berlin im März,\nnach Jahren der Arbeit."
    assert [str(bead) for bead in pairer.pair(source, target)] == ["[0]:[0]"]


def test_a_bead_gives_the_span_of_each_of_its_sentences(pairer):
    source = "A title\n\nShe moved to the U.S. Peter stayed at home."
    target = "Ein Titel\n\nSie zog in die USA. Peter blieb zu Hause."
    [sentence] = pairer.pair(source, target)[-1].source_sentences
    assert (sentence.block, sentence.span, sentence.place) == (1, (22, 43), "line 3")


@pytest.mark.parametrize("n_pairs", [3, 19, len(MANUAL)])
@pytest.mark.parametrize(
    "wrong",
    [("Wear gloves.", "Le chat dort."), ("Never use solvents.", "Nous acceptons les chèques.")],
)
def test_a_wrong_pair_is_in_doubt_at_any_length(wrong, n_pairs, pairer):
    pairs = [*MANUAL[:2], wrong, *MANUAL[2:n_pairs]]
    beads = pairer.pair(*zip(*pairs, strict=True))
    sure = [
        [k.source_text, k.target_text]
        for k in beads
        if k.source and k.target and k.confidence >= 0.7
    ]
    assert sure == MANUAL[:n_pairs]
