"""Carry labels, spans and tags from a source to its translation, by their links."""
