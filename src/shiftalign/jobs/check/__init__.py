"""This package finds what a translation dropped, added or got wrong, and reports it."""
