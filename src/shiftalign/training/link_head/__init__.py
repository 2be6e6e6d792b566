"""Train a link head on gold links, over a frozen encoder."""
