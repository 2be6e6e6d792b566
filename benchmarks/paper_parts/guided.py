"""Redo the paper's dictionary-guided decoding, in which links say where a term must be written."""

from functools import partial

import constraints
from measure import print_header, print_row
from sacrebleu.metrics import BLEU
from sacrebleu.significance import PairedTest

from paper_parts.study import Study
from shiftalign import Translator

_GUIDING_METHODS = ("Naive-Att", "Shift-Att", "Shift-AET")
_NO_GLOSSARY = "No glossary"
_TERM_SEED = 1


def print_guided_decoding(study: Study) -> None:
    """Print BLEU and the share of terms used in each direction, with no glossary and with one.

    The p-value is that of a paired bootstrap against Naive-Att.
    """
    print_header(["Direction", "Guided by", "BLEU", "p", "terms used, %"])
    for swap in False, True:
        pairs = constraints.read_gold_pairs(study.gold.text, swap=swap)
        terms = constraints.draw_terms(pairs, _TERM_SEED)[: study.budget.guided_pairs]
        pairs = pairs[: len(terms)]
        langs = tuple(study.pair.split("-")[:: -1 if swap else 1])
        sources = [" ".join(pair.source) for pair in pairs]
        translations = {}
        for title in *_GUIDING_METHODS, _NO_GLOSSARY:
            if title == _NO_GLOSSARY:
                method, sentences = None, sources
            else:
                method, sentences = title.lower(), list(zip(sources, terms, strict=True))
            translate = partial(_translate, study, langs, method, sentences)
            inputs = [study.model_digest, langs, method, sentences]
            translations[title] = study.cached("translations", inputs, translate)
        references = [" ".join(pair.target) for pair in pairs]
        _print_direction(" to ".join(langs), translations, references, terms)


def _translate(
    study: Study, langs: tuple[str, ...], method: str | None, sentences: list
) -> list[str]:
    """Translate sentences, or (sentence, terms) tuples, with this method to place the terms."""
    translator = Translator(study.model, langs=langs, method=method, links=False, **study.hardware)
    return [translation.text for translation in translator.translate_batch(sentences)]


def _print_direction(
    direction: str,
    translations: dict[str, list[str]],
    references: list[str],
    terms: list[dict[str, str]],
) -> None:
    """Print a row for each method's translations. The others are tested against the first."""
    bleu = BLEU(lowercase=True, force=True, references=[references])
    _, results = PairedTest(list(translations.items()), {"BLEU": bleu}, None, test_type="bs")()
    for (title, texts), result in zip(translations.items(), results["BLEU"], strict=True):
        is_used = [
            constraints.contains_phrase(text, target)
            for text, sentence_terms in zip(texts, terms, strict=True)
            for target in sentence_terms.values()
        ]
        # For two equal scores, sacreBLEU gives its smallest p-value.
        is_equal = result.score == results["BLEU"][0].score
        p_value = "" if is_equal else f"{result.p_value:.3f}"
        share_used = 100 * sum(is_used) / len(is_used) if is_used else ""
        print_row([direction, title, result.score, p_value, share_used])
