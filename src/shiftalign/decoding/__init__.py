"""Score matrices to links."""
