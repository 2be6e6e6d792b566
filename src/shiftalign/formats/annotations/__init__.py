"""File types that hold text with labels, spans or tags."""
