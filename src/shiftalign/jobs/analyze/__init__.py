"""The paper's analyses of a translation model."""
