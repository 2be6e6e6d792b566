"""Links: the result type and its drawing, symmetrising and scoring. Nothing here needs a model."""
