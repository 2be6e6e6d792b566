"""File types that hold links."""
