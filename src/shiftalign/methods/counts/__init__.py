"""The counts method, which learns to align from the corpus alone.

Two HMMs, one for each direction, share a table of how often words were linked. A small network, the
head, then turns their posteriors into links.

These terms recur in the package:

- A *side* is 0 for the source and 1 for the target. A pair has `n` source and `m` target words.
- A *key* is the number under which a word's links are counted. A word has one at each of three
  *levels*: for itself, for its longer stem and for its shorter stem.
- A *cell* is a source word and a target word of one pair, and the pair's *grid* has all its cells.

Words reach compiled code through `encoded.py`, and `sampling.py` keeps those that fit in memory.

Unless a comment says otherwise, the constants were chosen on the XL-WA and Ancient Greek
development sets.
"""
