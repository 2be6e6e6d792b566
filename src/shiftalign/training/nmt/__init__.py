"""Train translation models from a parallel corpus alone."""
