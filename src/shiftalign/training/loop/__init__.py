"""The one training loop, with its seeds, time budget, progress, checkpoints and resuming."""
