"""The parts that rebuild the shipped models."""

import lzma
import random
from dataclasses import replace

import numpy as np
import pytest
import texts
import tiny
from click.testing import CliRunner
from conftest import ROOT

from shiftalign import Aligner
from shiftalign.decoding.head_inputs import features
from shiftalign.folders import head_folder
from shiftalign.formats.links.pharaoh import parse_pharaoh
from shiftalign.links.aer import Gold
from shiftalign.links.alignment import pharaoh
from shiftalign.methods.models import open_model
from shiftalign.methods.similarity import SimilarityScorer, load_encoder
from shiftalign.runtime.engine import Engine
from shiftalign.text.words import Pair, split
from shiftalign.training.link_head.adapter_task import AdapterTask
from shiftalign.training.link_head.augmentation import corrupted, phrases, reordered, repetitive
from shiftalign.training.link_head.examples import Labels, model_labels
from shiftalign.training.link_head.wrong_words import near_misses, stray_words
from shiftalign.training.shipped import __main__ as command
from shiftalign.training.shipped import pruning, recipe
from shiftalign.training.shipped.gold import MODEL_LABELLED, read_sets, with_possible_links
from shiftalign.training.shipped.texts import MANUALS, drawn_pairs


def test_corrupted_examples_link_only_words_that_still_correspond():
    rng, real = random.Random(0), []
    for _ in range(60):
        nouns = [f"{k:03}" for k in rng.sample(range(900), 4)]
        source = (*(word for noun in nouns for word in ("the", noun)), ".")
        cells = frozenset((k, k) for k in range(len(source)))
        real.append((Pair(source, source), Gold(cells, cells)))
    made = corrupted(real, 60, rng)
    kinds = set()
    for (source, target), gold in made:
        assert all(source[i] == target[j] for i, j in gold.possible)
        kinds.add((len(source) - len(target), len(gold.sure)))
    wrong_word, omitted, added, unrelated, passage = (0, 8), (9, 9), (-9, 9), (0, 1), (0, 27)
    assert (
        kinds >= {wrong_word, omitted, added, unrelated} and max(n for _, n in kinds) >= passage[1]
    )


def test_reordered_examples_keep_their_links_and_their_closing_mark():
    source, target = (*"abcdefghijkl", "."), (*"ABCDEFGHIJKL", "!")
    cells = frozenset((k, k) for k in range(13))
    made = reordered([(Pair(source, target), Gold(cells, cells))], 20, random.Random(0))
    for (first, second), gold in made:
        linked = {frozenset((first[i], second[j])) for i, j in gold.sure}
        assert linked == set(map(frozenset, zip(source, target, strict=True)))
        assert gold.sure != cells and (12, 12) in gold.sure
    assert {pair.source for pair, _ in made} == {source, target}


def test_a_near_miss_keeps_a_weak_link():
    pair = Pair(("am", "Montag"), ("on", "monday"))
    (missed,) = near_misses([(pair, parse_pharaoh("0-0 1-1"))], random.Random(0))
    assert missed.pair.target[1].endswith("day") and missed.pair != pair
    np.testing.assert_allclose(missed.weakly_linked().wanted, [[1, 0], [0, 0.7]], atol=1e-3)


def test_a_stray_word_takes_the_place_of_a_linked_word():
    real = [(Pair(("a", "."), (word, "so", ".")), parse_pharaoh("0-0 1-2")) for word in "xyz"]
    made = list(stray_words(real, 3, random.Random(0)))
    assert [own.place for own in made] == [0] * 3
    assert all(own.unlinked()[1] == parse_pharaoh("1-2") for own in made)


def test_a_repetitive_passage_links_each_sentence_to_its_own_translation():
    real = [(Pair((k, "x", "."), ("X", k, ".")), parse_pharaoh("0-1 1-0 2-2")) for k in "abc"]
    for (source, target), gold in repetitive(real, 5, random.Random(0)):
        assert len(gold.sure) == len(source) > 100
        assert all(source[i] == target[j].lower() and i // 3 == j // 3 for i, j in gold.sure)


def test_a_phrase_is_taken_only_if_no_link_leaves_it():
    pair = Pair(tuple("abcdefgh"), tuple("ABCDEFGH"))
    gold = parse_pharaoh("0-0 1-1 2-2 3-7 4-3 5-4 6-5 7-6")
    found = {
        "".join(own.source) + "".join(own.target)
        for own, _ in phrases([(pair, gold)] * 200, random.Random(0))
    }
    assert {"abcABC", "efgDEF", "defghDEFGH"} <= found
    assert not any(words.startswith("abcd") for words in found)


def test_the_model_labelled_links_lie_within_their_pairs():
    labelled = read_sets(MODEL_LABELLED)["zh-en"]
    assert len(labelled) == 126
    for (source, target), gold in labelled:
        assert gold.sure and all(i < len(source) and j < len(target) for i, j in gold.possible)


def test_an_unlinked_article_may_go_with_its_neighbours_partner():
    pair = Pair(*map(split, ("I see the house , then", "vidím dům")))
    _, gold = with_possible_links((pair, parse_pharaoh("1-0 3-1")))
    assert gold == parse_pharaoh("1-0 3-1 2p0 2p1")


def write_manuals(share, pairs):
    layouts = {
        "help/{}/gnome-help/a.page": ("C", "<page xmlns='m'>{}</page>", "<p>{}</p>"),
        "doc/debian-handbook/html/{}/a.html": (
            "en-US",
            "<html xmlns='x'>{}</html>",
            "<div class='para'>{}</div>",
        ),
    }
    for place, (english, page, paragraph) in layouts.items():
        for language, side in zip((english, "de"), zip(*pairs, strict=True), strict=True):
            path = share / place.format(language)
            path.parent.mkdir(parents=True)
            path.write_text(page.format("".join(map(paragraph.format, side))), encoding="utf-8")


def test_a_manual_gives_the_sentences_that_are_translated_one_for_one(tmp_path):
    english = "Open the <b>new</b> file from here. Then close it again, please."
    german = "Öffnen Sie die neue Datei hier. Dann schließen Sie sie bitte wieder."
    merged = "Öffnen Sie die neue Datei hier und schließen Sie sie."
    write_manuals(tmp_path, [(english, german), (english, english), (english, merged)])
    for path, read in MANUALS.items():
        pairs = drawn_pairs(list(read(tmp_path / path)), 10, random.Random(0))
        assert sorted((pair.source[2], pair.target[1]) for pair in pairs) == [
            ("it", "schließen"),
            ("new", "Sie"),
        ]


def test_a_pruned_model_runs_as_it_trains_and_loses_nothing_if_all_is_kept():
    engine = Engine(exact=True)
    encoder, head = load_encoder(open_model(ROOT / "tests/fixtures/link-head-2", engine), engine)
    pairs = [Pair(*map(split, pair)) for pair in tiny.sentences(6)]
    batch = [Labels.of_gold(pair, parse_pharaoh("0-0")) for pair in pairs]
    n_layers = max(head.config.layers)

    def probabilities(model):
        found = {own.pair: own.wanted for own in model_labels(encoder, model, pairs)}
        return np.concatenate([found[pair].ravel() for pair in pairs])

    whole = pruning.pruned(encoder, head, [batch], 4, 48 * n_layers)
    np.testing.assert_allclose(probabilities(whole), probabilities(head), atol=1e-3)
    small = pruning.pruned(encoder, head, [batch], 3, 32 * n_layers)
    smaller = pruning.pruned(encoder, small, [batch], 2, 16 * n_layers)
    assert set(smaller.adapters["encoder.1.ffn.kept"]) <= set(small.adapters["encoder.1.ffn.kept"])
    assert encoder.adapted(smaller.adapters).weights["encoder.1.self.key.weight"].shape == (16, 32)
    assert encoder.adapted(smaller.adapters).tables is encoder.tables
    assert np.abs(probabilities(smaller) - probabilities(head)).max() > 0.01
    trained = AdapterTask("", "", encoder, smaller).features(batch, None)
    scorer = SimilarityScorer(encoder.adapted(smaller.adapters), head.config, head.vector_layer)
    for name, expected in features(scorer.score(pairs)).items():
        np.testing.assert_allclose(trained[name].detach(), expected, atol=1e-3, err_msg=name)


@pytest.mark.slow
def test_the_recipe_learns_what_its_gold_says_and_passes_it_down(
    write, tiny_model, tmp_path, monkeypatch
):
    """The encoder is random, so it knows none of these links. The gold leaves one word unlinked."""
    labelled = [(s, t, {(k, k) for k in range(1, len(s.split()))}) for s, t in tiny.sentences(70)]
    write("en-de.txt", texts.bitext(labelled[:50]))
    write("en-de.gold", "".join(pharaoh(links) + "\n" for *_, links in labelled[:50]))
    unlabelled = tiny.sentences(30, seed=1)
    write_manuals(tmp_path, unlabelled)
    for language in "en", "eu", "gu", "lv", "ru", "sw", "uk", "zu":
        lines = "".join(pair[language != "en"] + "\n" for pair in unlabelled[:3])
        write(f"{language}.xz", lzma.compress(lines.encode()))
    monkeypatch.setattr(command, "DEFAULT_ENCODER", str(tiny_model("bert")))
    monkeypatch.setattr(recipe, "_RATE", 1e-2)  # It has a fiftieth of the usual updates.
    small = {
        "accurate": {"layers": (3,), "n_rounds": 5},
        "default": {"layers": (2,), "n_rounds": 2, "widths": [(3, 32)]},
        "fast": {"layers": (1,), "n_rounds": 2, "widths": [(2, 16)]},
    }
    for name, changes in small.items():
        monkeypatch.setitem(recipe.DESIGNS, name, replace(recipe.DESIGNS[name], **changes))
    write("everyday.tsv", "".join(f"{a}\t{b}\n" for a, b in [("en", "de"), *unlabelled[:3]]))
    for module in recipe, command.gold:
        monkeypatch.setattr(module, "MODEL_LABELLED", tmp_path)
    arguments = [*[str(tmp_path)] * 3, str(tmp_path / "heads")]
    result = CliRunner().invoke(command.main, arguments, catch_exceptions=False)
    assert result.stdout.endswith("heads has accurate, default, fast\n")
    unseen = [pair[:2] for pair in labelled[50:]]
    assert texts.error_rate(Aligner(tiny_model("bert")).align_batch(unseen), labelled[50:]) > 50
    for name in small:
        found = Aligner(tmp_path / "heads" / name).align_batch(unseen)
        assert texts.error_rate(found, labelled[50:]) < 10
    assert len(head_folder.load(tmp_path / "heads/fast").adapters["encoder.1.ffn.kept"]) == 16
