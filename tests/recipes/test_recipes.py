"""The command that rebuilds every shipped weight, and the parts that it is made of."""

import io
import lzma
import random
import tarfile
from dataclasses import replace

import invented
import numpy as np
import pytest
import small_data_filter
import small_data_placing
import small_data_tagger
import texts
import tiny
from click.testing import CliRunner
from conftest import ROOT

from recipes import counts, placing
from recipes.__main__ import STEPS, main
from recipes.augmentation import corrupt_pairs, cut_phrases, reorder_pairs, repetitive_passages
from recipes.conventions import Convention, Example, with_zero_offsets
from recipes.encoder_training import predict_labels
from recipes.gold import MODEL_LABELLED, allow_articles, read_gold_set
from recipes.mix import GOLD_SETS
from recipes.provenance import stale_networks
from recipes.pruning import prune
from recipes.texts import MANUALS, VERSES_FOLDER, draw_pairs, read_archive
from recipes.wrong_words import replace_with_confusable_words, replace_with_random_words
from shiftalign import Aligner, ShiftalignError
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
from shiftalign.training.link_head.examples import CellLabels
from shiftalign.weights import WEIGHTS_FOLDER
from shiftalign.weights.regression import stale_regressions


def test_corrupted_examples_link_only_words_that_still_correspond():
    rng, real = random.Random(0), []
    for _ in range(60):
        nouns = [f"{number:03}" for number in rng.sample(range(900), 4)]
        source = (*(word for noun in nouns for word in ("the", noun)), ".")
        cells = frozenset((k, k) for k in range(len(source)))
        real.append((Pair(source, source), Gold(cells, cells)))
    examples = corrupt_pairs(real, 60, rng)
    kinds = set()
    for (source, target), gold in examples:
        assert all(source[i] == target[j] for i, j in gold.possible)
        kinds.add((len(source) - len(target), len(gold.sure)))
    wrong_word, omitted, added, unrelated, passage = (0, 8), (9, 9), (-9, 9), (0, 1), (0, 27)
    assert (
        kinds >= {wrong_word, omitted, added, unrelated} and max(n for _, n in kinds) >= passage[1]
    )


def test_reordered_examples_keep_their_links_and_their_final_punctuation():
    source, target = (*"abcdefghijkl", "."), (*"ABCDEFGHIJKL", "!")
    cells = frozenset((k, k) for k in range(13))
    examples = reorder_pairs([(Pair(source, target), Gold(cells, cells))], 20, random.Random(0))
    for (first, second), gold in examples:
        linked = {frozenset((first[i], second[j])) for i, j in gold.sure}
        assert linked == set(map(frozenset, zip(source, target, strict=True)))
        assert gold.sure != cells and (12, 12) in gold.sure
    assert {pair.source for pair, _ in examples} == {source, target}


def test_a_confusable_word_keeps_a_weak_link():
    pair = Pair(("am", "Montag"), ("on", "monday"))
    (missed,) = replace_with_confusable_words([(pair, parse_pharaoh("0-0 1-1"))], random.Random(0))
    assert missed.pair.target[1].endswith("day") and missed.pair != pair
    np.testing.assert_allclose(missed.weakly_linked().probabilities, [[1, 0], [0, 0.7]], atol=1e-3)


def test_a_random_word_takes_the_place_of_a_linked_word():
    real = [(Pair(("a", "."), (word, "so", ".")), parse_pharaoh("0-0 1-2")) for word in "xyz"]
    examples = list(replace_with_random_words(real, 3, random.Random(0)))
    assert [example.position for example in examples] == [0] * 3
    assert all(example.unlinked()[1] == parse_pharaoh("1-2") for example in examples)


def test_a_repetitive_passage_links_each_sentence_to_its_own_translation():
    real = [
        (Pair((word, "x", "."), ("X", word, ".")), parse_pharaoh("0-1 1-0 2-2")) for word in "abc"
    ]
    for (source, target), gold in repetitive_passages(real, 5, random.Random(0)):
        assert len(gold.sure) == len(source) > 100
        assert all(source[i] == target[j].lower() and i // 3 == j // 3 for i, j in gold.sure)


def test_a_phrase_is_taken_only_if_no_link_leaves_it():
    pair = Pair(tuple("abcdefgh"), tuple("ABCDEFGH"))
    gold = parse_pharaoh("0-0 1-1 2-2 3-7 4-3 5-4 6-5 7-6")
    phrases = {
        "".join(example.source) + "".join(example.target)
        for example, _ in cut_phrases([(pair, gold)] * 200, random.Random(0))
    }
    assert {"abcABC", "efgDEF", "defghDEFGH"} <= phrases
    assert not any(words.startswith("abcd") for words in phrases)


def test_the_model_labelled_links_lie_within_their_pairs():
    labelled = read_gold_set(MODEL_LABELLED, "zh-en")
    assert len(labelled) == 126
    for (source, target), gold in labelled:
        assert gold.sure and all(i < len(source) and j < len(target) for i, j in gold.possible)


def test_an_unlinked_article_may_go_with_its_neighbours_partner():
    pair = Pair(*map(split, ("I see the house , then", "vidím dům")))
    _, gold = allow_articles((pair, parse_pharaoh("1-0 3-1")))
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
        pairs = draw_pairs(list(read(tmp_path / path)), 10, random.Random(0))
        assert sorted((pair.source[2], pair.target[1]) for pair in pairs) == [
            ("it", "schließen"),
            ("new", "Sie"),
        ]


def test_a_pruned_model_runs_as_it_trains_and_loses_nothing_if_all_is_kept():
    engine = Engine(exact=True)
    encoder, head = load_encoder(open_model(ROOT / "tests/fixtures/link-head-2", engine), engine)
    pairs = [Pair(*map(split, pair)) for pair in tiny.sentences(6)]
    batch = [
        Example(pair, {Convention.DEFAULT: CellLabels.of_gold(pair, parse_pharaoh("0-0"))})
        for pair in pairs
    ]
    head = replace(head, weights=with_zero_offsets(head.weights))
    n_layers = max(head.config.layers)

    def probabilities(model):
        labels = [each.labels[Convention.DEFAULT] for each in predict_labels(encoder, model, pairs)]
        return np.concatenate([each.probabilities.ravel() for each in labels])

    whole = prune(encoder, head, [batch], 4, 48 * n_layers)
    np.testing.assert_allclose(probabilities(whole), probabilities(head), atol=1e-3)
    small = prune(encoder, head, [batch], 3, 32 * n_layers)
    smaller = prune(encoder, small, [batch], 2, 16 * n_layers)
    assert set(smaller.adapters["encoder.1.ffn.kept"]) <= set(small.adapters["encoder.1.ffn.kept"])
    assert encoder.adapted(smaller.adapters).weights["encoder.1.self.key.weight"].shape == (16, 32)
    assert encoder.adapted(smaller.adapters).tables is encoder.tables
    assert np.abs(probabilities(smaller) - probabilities(head)).max() > 0.01
    trained = AdapterTask("", "", encoder, smaller).head_inputs(batch, None)
    scorer = SimilarityScorer(encoder.adapted(smaller.adapters), head.config, head.vector_layer)
    for name, expected in features(scorer.score(pairs)).items():
        np.testing.assert_allclose(trained[name].detach(), expected, atol=1e-3, err_msg=name)


@pytest.mark.parametrize(("share", "fewest", "most"), [(0, 0, 0), (0.5, 0.2, 0.7), (1, 0.7, 1)])
def test_a_cipher_changes_its_share_of_words_each_in_one_way(share, fewest, most):
    pairs = [Pair(split(source), split(target)) for source, target, _ in invented.labelled(200)]
    changed = counts.encipher_targets(pairs, share, random.Random(0))
    assert [pair.source for pair in changed] == [pair.source for pair in pairs]
    before, after = ([word for pair in text for word in pair.target] for text in (pairs, changed))
    key = set(zip(before, after, strict=True))
    assert len(key) == len(set(before)) and (".", ".") in key
    assert fewest <= np.mean([old != new for old, new in key]) <= most


def test_the_shipped_model_learned_from_every_training_set_and_from_no_other_gold(public_data):
    head = head_folder.load(WEIGHTS_FOLDER / "default")
    assert set(GOLD_SETS) == {path.stem for path in (public_data / "gold/train").glob("*.gold")}
    for path in sorted((public_data / "gold").glob("*/*.txt")):
        pairs = [
            Pair(*map(split, line.split("|||")))
            for line in path.read_text("utf-8").split("\n")[:-1]
        ]
        # A formula such as "Thank you." may stand in two sets.
        n_learned = sum(head.has_learned(pair) for pair in pairs if len(pair.source) > 8)
        assert (n_learned > 0) == (path.parent.name == "train"), path


def write_archive(path, pairs_by_language):
    with tarfile.open(path, "w:xz") as archive:
        for language, pairs in pairs_by_language.items():
            content = "".join(f"{source} ||| {target}\n" for source, target in pairs).encode()
            member = tarfile.TarInfo(f"texts/eng-{language}.txt")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def test_an_archive_gives_each_sentence_in_the_languages_that_labse_knows(tmp_path):
    files = {"cmn_Hans": [("Yes", "是")], "tlh": [("Yes", "HIja'")], "tgl": [("Yes", "Oo")]}
    write_archive(tmp_path / "texts.tar.xz", files)
    assert read_archive(tmp_path / "texts.tar.xz") == [{"en": "Yes", "zh": "是", "fil": "Oo"}]


def write_small_data(data, labelled):
    """Write all that a small run reads, with the two manuals in `data` too."""
    (data / "gold/train").mkdir(parents=True)
    (data / "gold/train/en-sv.txt").write_text(texts.bitext(labelled), encoding="utf-8")
    links = "".join(pharaoh(links) + "\n" for *_, links in labelled)
    (data / "gold/train/en-sv.gold").write_text(links)
    unlabelled = tiny.sentences(30, seed=1)
    write_manuals(data, unlabelled)
    (data / VERSES_FOLDER).mkdir(parents=True)
    for language in "en", "eu", "gu", "lv", "ru", "sw", "uk", "zu":
        lines = "".join(pair[language != "en"] + "\n" for pair in unlabelled[:10])
        (data / VERSES_FOLDER / f"{language}.xz").write_bytes(lzma.compress(lines.encode()))
    with_stops = [(f"{source}.", f"{target}.") for source, target in unlabelled]
    for name in "ntrex", "tatoeba", "talpco":
        write_archive(data / f"bitext/{name}.tar.xz", {"deu": unlabelled, "tlh": with_stops})
    small_data_filter.write_data(data)
    small_data_placing.write_data(data)
    small_data_tagger.write_data(data)


def run_recipes(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output.splitlines()


@pytest.mark.slow
def test_one_command_rebuilds_every_weight_from_what_its_gold_says(tiny_model, tmp_path):
    """The gold leaves the first words unlinked, which neither the encoder nor the HMMs can know."""
    labelled = [(s, t, {(k, k) for k in range(1, len(s.split()))}) for s, t in tiny.sentences(70)]
    data, output = tmp_path / "data", tmp_path / "weights"
    write_small_data(data, labelled[:50])
    flags = "--small", "--encoder", tiny_model("bert"), "--manuals", data
    assert {f"{step}: built" for step in STEPS} <= set(run_recipes(data, "-o", output, *flags))

    for shipped in [*WEIGHTS_FOLDER.rglob("*.safetensors"), *WEIGHTS_FOLDER.rglob("*.json")]:
        assert (output / shipped.relative_to(WEIGHTS_FOLDER)).read_bytes() != shipped.read_bytes()
    assert stale_networks(output) == stale_regressions(output, output) == []

    def unseen_error_rate(aligner):
        alignments = aligner.align_batch([pair[:2] for pair in labelled])
        return texts.error_rate(alignments[50:], labelled[50:])

    assert unseen_error_rate(Aligner(tiny_model("bert"))) > 50
    for name in "accurate", "default", "fast":
        assert unseen_error_rate(Aligner(output / name)) < 10
    assert head_folder.load(output / "default").gloss_weights
    assert len(head_folder.load(output / "fast").adapters["encoder.1.ffn.kept"]) == 16
    with counts.using_heads_in(output):
        assert unseen_error_rate(Aligner(method="counts")) < 2
        assert unseen_error_rate(Aligner(method="counts", fast=True)) > 6
        assert unseen_error_rate(Aligner(output / "default", method="counts")) < 10


@pytest.fixture
def steps_run(monkeypatch):
    """Replace each step by one that only adds its name to the returned list."""
    names = []
    builders = ["encoders.build", "counts.build_alone", "counts.build_fused"]
    builders += ["pairing.build", "filtering.build", "placing.build", "tagger.step.build"]
    for step, builder in zip(STEPS, builders, strict=True):
        monkeypatch.setattr(f"recipes.{builder}", lambda *_, step=step, **__: names.append(step))
    return names


def test_a_stopped_rebuild_goes_on_from_the_step_that_stopped(steps_run, tmp_path, monkeypatch):
    def fail(*_, **__):
        raise ShiftalignError("a file is missing")

    arguments = tmp_path, "-o", tmp_path / "weights"
    with monkeypatch.context() as patch:
        patch.setattr(placing, "build", fail)
        assert run_recipes(*arguments, status=1)[-1] == "Error: placing: a file is missing"
    run_recipes(*arguments)
    assert steps_run == list(STEPS)
    assert "another --small" in run_recipes(*arguments, "--small", status=1)[-1]


def test_one_step_reads_the_shipped_models_and_outdates_later_steps(steps_run, tmp_path):
    arguments = tmp_path, "-o", tmp_path / "weights"
    assert run_recipes(*arguments, "--step", "placing") == ["placing: built"]
    assert stale_networks(tmp_path / "weights") == []
    run_recipes(*arguments)
    run_recipes(*arguments, "--step", "pairing")
    run_recipes(*arguments)
    assert steps_run == ["placing", *STEPS, "pairing", "filtering", "placing", "tagger"]


def test_a_folder_of_other_files_is_not_written_to(steps_run, tmp_path):
    (tmp_path / "mine").touch()
    assert "is not empty" in run_recipes(tmp_path, "-o", tmp_path, status=1)[-1]
    assert not steps_run
