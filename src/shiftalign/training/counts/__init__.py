"""Training for the counts method: its folder, and its head."""
