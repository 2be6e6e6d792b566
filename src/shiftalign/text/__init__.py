"""Words, their offsets and pieces, labels, terms and language tags."""
