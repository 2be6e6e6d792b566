"""Terms of several words, and how a given term is translated."""
