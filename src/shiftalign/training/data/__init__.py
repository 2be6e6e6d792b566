"""A parallel corpus as training reads it: words, pieces, batches and labels."""
