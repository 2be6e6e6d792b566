"""Sentence alignment: from two documents to their sentence pairs."""
