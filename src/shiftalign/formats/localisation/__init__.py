"""Localisation files, whose targets are rewritten where they stand."""
