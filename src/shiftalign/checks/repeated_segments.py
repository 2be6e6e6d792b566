"""Find the segments whose source is translated in another way elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.checks.finding import Finding, quoted
from shiftalign.reporting import counted
from shiftalign.terminology.forms import WordForms
from shiftalign.terminology.matching import has_same_words
from shiftalign.terminology.sketch import CountSketch
from shiftalign.text.labels import strip_accelerators

# All of these are judgements.
_MAX_SOURCES = 100_000  # If more sources have several targets, the later ones are not checked.
_MAX_TARGETS = 20
_MAX_COPIED_WORDS = 3  # A longer copy is untranslated text, which another check reports.


def inconsistent_segments(
    pairs: Iterable[tuple[int, AlignedRow]], forms: WordForms
) -> Iterator[tuple[int, Finding]]:
    """Yield a finding for each pair whose source usually has another translation, in order.

    Args:
        pairs: The pairs with their numbers. They are read three times.
        forms: The forms of the target's language.
    """
    sketch = CountSketch()  # It counts each source once for each of its different targets.
    for _, key, _, target in _segments(pairs):
        if not sketch.may_reach(f"{key}\n{target}", 1):
            sketch.add(f"{key}\n{target}")
            sketch.add(key)
    targets: dict[str, Counter[str]] = defaultdict(Counter)
    for _, key, _, target in _segments(pairs):
        has_room = key in targets or len(targets) < _MAX_SOURCES
        if has_room and sketch.may_reach(key, 2):
            counts = targets[key]
            if target in counts or len(counts) < _MAX_TARGETS:
                counts[target] += 1
    for number, key, source, target in _segments(pairs):
        if key in targets:
            # Of two targets that are as common, a copy of the source is the unusual one.
            usual, count = max(targets[key].items(), key=lambda item: (item[1], item[0] != source))
            if target != usual and not has_same_words(target, usual, forms):
                message = (
                    f"{quoted(source)} is translated as {quoted(target)} here, but as "
                    f"{quoted(usual)} {counted(count, 'time')} elsewhere."
                )
                yield number, Finding("consistency", "warning", message)


def _segments(pairs: Iterable[tuple[int, AlignedRow]]) -> Iterator[tuple[int, str, str, str]]:
    """Yield the number, the key, the source and the target of each pair that is to be compared."""
    for number, pair in pairs:
        source, target = (" ".join(text.split()) for text in strip_accelerators(*pair.texts))
        is_long_copy = source == target and len(source.split()) > _MAX_COPIED_WORDS
        if pair.prose_words(0) and not is_long_copy:
            yield number, f"{pair.row.context}\t{source}", source, target
