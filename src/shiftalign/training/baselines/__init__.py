"""Train the paper's baselines."""
