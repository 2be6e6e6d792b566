"""File types that hold running text in one language, for `pair`."""
