"""Train the tagger, which marks omissions, additions, wrong words and stray negations."""
