"""The parts of paper.py, which repeats the experiments of Chen et al. (2020)."""
