"""Learn from a corpus's links which words are forms of one word, and which are function words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from shiftalign.characters import HANGUL
from shiftalign.terminology.forms import WordForms
from shiftalign.terminology.function_words import FunctionWords, LinkCounts, find_function_words
from shiftalign.terminology.sides import AlignedSide

# All of these are judgements.
_MAX_WORDS_COUNTED = 500_000  # Later words are ignored, which bounds the memory.
_MIN_STEM_COVERAGE = 0.8  # A longer stem wins if it covers this share of what a shorter one does.
_MIN_PARTICLE_SHARE = 0.6  # An ending is a particle if it came off this share of its words.
_MIN_PARTICLE_WORDS = 2
_MIN_PARTICIPLE_SHARE = 0.1


class SideVocabulary:
    """What a corpus shows about the words of one of its sides. All words are folded.

    Attributes:
        forms: The forms of the side's language.
    """

    def __init__(self, forms: WordForms, links: LinkCounts, function_words: FunctionWords) -> None:
        self.forms, self._function_words = forms, function_words
        self._stems = _learn_stems(forms, links)
        self._particles = _learn_particles(forms, self._stems)
        self._verb_stems = _learn_verb_stems(forms, links)

    def may_be_verb(self, word: str) -> bool:
        """Return True if the corpus often has a word as a participle."""
        return self.forms.stem(word) in self._verb_stems

    def is_function_word(self, word: str) -> bool:
        """Return True for a word that may not start or end a term, with or without particles."""
        bare_word = self.stem(word) if word in HANGUL else word
        return word in self._function_words.confirmed or any(
            map(self.forms.is_function_word, (word, bare_word))
        )

    def is_stop_word(self, word: str) -> bool:
        """Return True if the language's stop list has a word, even if it is a noun here."""
        return word in self._function_words.listed

    def stem(self, word: str) -> str:
        """Return the key that a word shares with its other forms.

        For a Korean word this is the word without its particles.
        """
        if word in self._stems:
            return self._stems[word]
        if word not in HANGUL:
            return self.forms.stem(word)
        stems = (
            stem for stem in self.forms.possible_stems(word) if stem[1:] or stem in self._stems
        )
        return min((stem for stem in stems if word[len(stem) :] in self._particles), default=word)


def learn_vocabularies(
    pairs: Iterable[Sequence[AlignedSide]], forms: Sequence[WordForms]
) -> list[SideVocabulary]:
    """Return the vocabularies of the source and the target, from the start of a corpus."""
    link_counts: list[LinkCounts] = [Counter(), Counter()]
    links = (
        (index, word, max((sides[1 - index].words[j] for j in partners), key=len, default=""))
        for sides in pairs
        for index, side in enumerate(sides)
        for word, partners in zip(side.words, side.partners, strict=True)
    )
    for index, word, partner in islice(links, 2 * _MAX_WORDS_COUNTED):
        link_counts[index][forms[index].fold(word), forms[1 - index].fold(partner)] += 1
    function_words = find_function_words(link_counts, forms)
    return [
        SideVocabulary(
            forms[index], _by_partner_stem(counts, forms[1 - index]), function_words[index]
        )
        for index, counts in enumerate(link_counts)
    ]


def _by_partner_stem(link_counts: LinkCounts, partner_forms: WordForms) -> LinkCounts:
    """Return the counts of the linked words, with a plural partner counted as its stem.

    A longer ending may make another word, as it does of identify, so such a partner stays apart.
    """
    counts: LinkCounts = Counter()
    for (word, partner), count in link_counts.items():
        if partner:
            stem = partner_forms.stem(partner)
            counts[word, stem if len(partner) - len(stem) <= 1 else partner] += count
    return counts


def _learn_stems(forms: WordForms, link_counts: LinkCounts) -> dict[str, str]:
    """Map each word that the corpus has in several forms to the stem that those forms share.

    Two words are forms of one if they may have the same stem, and translate the same word. A
    stem of one character, which many words start with, must occur alone or in three forms.
    """
    coverage: Counter[tuple[str, str]] = Counter()
    for word, partner in link_counts:
        for stem in forms.possible_stems(word):
            coverage[stem, partner] += 1
    partners: dict[str, str] = {}
    for (word, partner), _ in link_counts.most_common():
        partners.setdefault(word, partner)
    stems = {}
    for word, partner in partners.items():
        candidates = [
            stem
            for stem in forms.possible_stems(word)
            if len(stem) > 1 or (stem, partner) in link_counts or coverage[stem, partner] > 2
        ]
        most_forms = max((coverage[stem, partner] for stem in candidates), default=0)
        if most_forms > 1:
            enough = _MIN_STEM_COVERAGE * most_forms
            shared = [stem for stem in candidates if coverage[stem, partner] >= enough]
            stems[word] = max(shared, key=len)
    return stems


def _learn_verb_stems(forms: WordForms, link_counts: LinkCounts) -> set[str]:
    """Return the stems that are often the stem of a participle."""
    counts: Counter[str] = Counter()
    participle_counts: Counter[str] = Counter()
    for (word, _), count in link_counts.items():
        counts[forms.stem(word)] += count
        if forms.is_participle(word):
            participle_counts[forms.stem(word)] += count
    return {
        stem
        for stem, count in participle_counts.items()
        if count >= _MIN_PARTICIPLE_SHARE * counts[stem]
    }


def _learn_particles(forms: WordForms, stems: dict[str, str]) -> set[str]:
    """Return the Korean endings that mostly proved not to be part of their word."""
    outcomes: dict[str, list[bool]] = defaultdict(list)
    for word, stem in stems.items():
        if word in HANGUL:
            for candidate in forms.possible_stems(word)[1:]:
                outcomes[word[len(candidate) :]].append(len(stem) <= len(candidate))
    return {
        ending
        for ending, came_off in outcomes.items()
        if sum(came_off) >= max(_MIN_PARTICLE_WORDS, _MIN_PARTICLE_SHARE * len(came_off))
    }
