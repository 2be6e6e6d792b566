"""Choosing layers and heads without gold links."""
