"""Pairs to links for any method: windows, batches, the `Aligner`, resuming and Ray."""
