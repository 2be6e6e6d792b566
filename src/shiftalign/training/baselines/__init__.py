"""Train the paper's baselines on a translation model. Each gives every direction's weights."""
