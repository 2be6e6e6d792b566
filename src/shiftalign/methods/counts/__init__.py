"""An aligner that learns from the corpus alone: two HMMs that agree, and a small head on top."""
