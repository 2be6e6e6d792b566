"""File types that hold sentence pairs."""
