"""Find where a source's code, label or span goes in its translation, and how sure that is.

`scorer` rates the candidate places, which `runs` and `gaps` describe to it. `spans` finds the
target words that translate some source words. `codes` builds on it, and puts a segment's tags and
placeholders into a translation that has none. `word_labels` gives each target word a plain label,
such as a part of speech.

Throughout, a *gap* is a position between words. Gap j lies before word j, so a text of n words has
n + 1 gaps.
"""
