"""Keep or reject each pair of a corpus, with reasons."""
