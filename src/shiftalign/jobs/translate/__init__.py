"""Beam search over a translation model, guided by its own alignments."""
