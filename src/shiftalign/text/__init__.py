"""Words, and the limits on them."""
