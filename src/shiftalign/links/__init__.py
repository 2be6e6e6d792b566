"""Links: the result type, symmetrising and scoring. Nothing here needs a model."""
