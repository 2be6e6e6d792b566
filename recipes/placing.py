"""Fit `placing/`, the scorer that decides where spans and codes go in a translation.

First come the weights of a gap's context, from much text. Other text is then aligned, and the
networks learn from it to choose among candidate runs and gaps. The last network, which reads the
encoder's trials, learns from text that the one before it has not seen.
"""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
from safetensors.numpy import save_file

from recipes import marked_text
from recipes.marked_text import CatalogueMessage, MarkedTranslation
from recipes.placing_contexts import fit_contexts
from recipes.placing_examples import PlaceChoice, gap_choices, span_choices, trial_choices
from recipes.placing_network import fit_network
from recipes.provenance import write_provenance
from recipes.regression import load_fitting_model
from recipes.texts import check_manuals
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.placing.codes import PlacingModel
from shiftalign.placing.runs import SpanUse
from shiftalign.placing.scorer import CONTEXTS_FILE, NETWORKS_FILE, PlaceScorer
from shiftalign.placing.trials import load_trial_encoder
from shiftalign.weights import WEIGHTS_FOLDER

log = logger_for("shiftalign.recipes.placing")

HELD_OUT_LANGUAGES = frozenset({"hu", "lv", "mr", "ta"})
"""Nothing is fitted to these languages, so that the log can show how the scorer carries over."""

# These numbers are a judgement. The first ones count the texts that are aligned.
_N_SENTENCES, _N_PHRASE_PAIRS, _N_MESSAGES, _N_COPIES, _N_TRIED = 3600, 2400, 7000, 600, 2600
_N_HELD_OUT, _N_SMALL = 400, 20
_N_CONTEXT_SENTENCES, _N_CONTEXT_MESSAGES = 16_000, 60_000
_SHARE_OF_EASY_TEXTS = 0.35
_MODEL_LABELLED_REPEATS = 3

Text = TypeVar("Text", MarkedTranslation, CatalogueMessage)


def build(data: Path, output: Path, *, manuals: Path, small: bool = False) -> None:
    """Fit the scorer to the default model, and write it to `output/placing`.

    Args:
        data: The folder of public data.
        output: The folder of weights. If it holds a default model, the fit is to that one.
        manuals: The folder under which the manuals and the gettext catalogues are installed.
        small: Whether to use only a few texts, for a test.
    """
    check_manuals(manuals)
    fitting_model = load_fitting_model("default", output)
    all_sentences = list(marked_text.read_manuals(manuals))
    all_messages = list(marked_text.read_catalogues(manuals))
    if not all_sentences or not all_messages:
        raise ShiftalignError(f"{manuals} has no marked-up manuals or no gettext catalogues")
    sentences, messages = _Pool(all_sentences, small), _Pool(all_messages, small)
    phrases = _Pool(list(marked_text.read_phrases(data, random.Random(0), small=small)), small)
    model_labelled = list(marked_text.read_model_labelled_spans())[:: _N_SMALL if small else 1]
    translations = [*sentences.take(_N_SENTENCES), *phrases.take(_N_PHRASE_PAIRS)]
    gap_messages = messages.take(_N_MESSAGES)
    gap_messages += filter(None, map(_copy_as_placeholder, sentences.take(_N_COPIES)))
    tried_messages = [message for message in messages.take(_N_TRIED) if not _is_easy(message)]
    contexts = fit_contexts(
        [*sentences.rest[:_N_CONTEXT_SENTENCES], *phrases.rest[:2000], *model_labelled * 2],
        messages.rest[:_N_CONTEXT_MESSAGES],
        random.Random(0),
    )
    # A name in raw text is marked as an answer is, but for a gloss.
    names = [
        translation._replace(use=SpanUse.LABEL)
        for translation in model_labelled
        if translation.use is SpanUse.ANSWER and not re.search("[(（]", translation.target.text)
    ]
    translations += [*model_labelled * _MODEL_LABELLED_REPEATS, *names]

    pipeline, scorer = fitting_model.aligner.pipeline, PlaceScorer(contexts, {}, {})
    model = PlacingModel.from_pipeline(pipeline)
    choices = [
        *span_choices(translations, model, scorer, random.Random(0)),
        *gap_choices(gap_messages, model, scorer, random.Random(0)),
    ]
    scorer = fit_network(fit_network(scorer, "run", choices), "gap", choices)
    tried = list(trial_choices(tried_messages, model, scorer, load_trial_encoder(pipeline)))
    scorer = fit_network(scorer, "trial", tried)
    _save(scorer, output / "placing", output if fitting_model.folder else WEIGHTS_FOLDER)
    held_out = [
        *span_choices(sentences.held_out, model, scorer, None),
        *gap_choices(messages.held_out, model, scorer, None),
    ]
    log_accuracy(scorer, held_out)


class _Pool(Generic[Text]):
    """Hands out texts in a random order that favours rare languages, and never one text twice."""

    def __init__(self, texts: Iterable[Text], small: bool) -> None:
        by_language: dict[str, list[Text]] = defaultdict(list)
        for text in texts:
            by_language[text.language].append(text)
        self._rng, self._small, ranked = random.Random(0), small, []
        for own_texts in by_language.values():
            self._rng.shuffle(own_texts)
            # A language's share grows with the root of its size, and is larger in another script.
            is_latin = sum(_is_latin(text) for text in own_texts) > len(own_texts) / 2
            share = len(own_texts) ** 0.5 * (1 if is_latin else 2)
            ranked += [((rank + 1) / share, text) for rank, text in enumerate(own_texts)]
        in_order = [text for _, text in sorted(ranked, key=lambda item: item[0])]
        self.rest: list[Text] = [
            text for text in in_order if text.language not in HELD_OUT_LANGUAGES
        ]
        """The texts that have not been handed out."""
        self.held_out: list[Text] = [
            text for text in in_order if text.language in HELD_OUT_LANGUAGES
        ][:_N_HELD_OUT]

    def take(self, n_texts: int) -> list[Text]:
        """Hand out some texts. Few of them are easy, since those teach little."""
        taken: list[Text] = []
        rest = []
        for text in self.rest:
            is_wanted = len(taken) < (_N_SMALL if self._small else n_texts)
            if is_wanted and (not _is_easy(text) or self._rng.random() < _SHARE_OF_EASY_TEXTS):
                taken.append(text)
            else:
                rest.append(text)
        self.rest = rest
        return taken


def _is_latin(text: MarkedTranslation | CatalogueMessage) -> bool:
    """Return True if a translation has no letter of a script other than Latin."""
    target = text.target if isinstance(text.target, str) else text.target.text
    return not re.search(r"[^\W\x00-\u036f\u1e00-\u1eff]", target)


def _is_easy(text: MarkedTranslation | CatalogueMessage) -> bool:
    """Return True if all spans are copied, or all placeholders are quoted or beside a colon."""
    if isinstance(text, CatalogueMessage):
        unmarked = re.sub(r"[\"'“‘(]%\d\$.|: %\d\$.$|^%\d\$.:", "", text.source)
        return "%" not in unmarked and "\n" not in unmarked
    return all(text.source.text[slice(*span)] in text.target.text for _, span in text.source.spans)


def _copy_as_placeholder(translation: MarkedTranslation) -> CatalogueMessage | None:
    """Make a long message out of a sentence, with a placeholder for a span that is copied."""
    source, target = translation.source.text, translation.target.text
    for _, span in translation.source.spans:
        copy = source[slice(*span)]
        if source.count(copy) == target.count(copy) == 1 and "%" not in source + target:
            texts = (text.replace(copy, "%1$s") for text in (source, target))
            return CatalogueMessage(translation.language, *texts)
    return None


def log_accuracy(scorer: PlaceScorer, choices: Iterable[PlaceChoice]) -> None:
    """Log how often the scorer is right for each subject and language, and how sure it is."""
    results: dict[tuple[str, str], list[tuple[bool, float]]] = defaultdict(list)
    for kind, subject, language, names, candidates, right in choices:
        scores = scorer.log_probabilities(kind, dict(zip(names, candidates.T, strict=True)))
        for group in language, "all":
            results[subject, group].append((scores.argmax() == right, np.exp(scores.max())))
    for (subject, group), rows in sorted(results.items()):
        accuracy, confidence = np.mean(rows, 0)
        log.info(
            f"{subject}, {group}: {accuracy:.1%} of {len(rows)} are right, "
            f"with a mean confidence of {confidence:.1%}"
        )


def _save(scorer: PlaceScorer, folder: Path, models_folder: Path) -> None:
    """Write the scorer, and a record of its features and of the model in `models_folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    contexts = json.dumps(asdict(scorer.contexts), ensure_ascii=False)
    (folder / CONTEXTS_FILE).write_text(contexts + "\n", encoding="utf-8", newline="\n")
    save_file(
        {name: np.ascontiguousarray(layer) for name, layer in scorer.weights.items()},
        folder / NETWORKS_FILE,
    )
    files = [folder / CONTEXTS_FILE, folder / NETWORKS_FILE]
    write_provenance(
        folder / "provenance.json", files, "default", models_folder, scorer.feature_names
    )
