"""Choosing layers and heads without gold links, and the paper's analyses."""
