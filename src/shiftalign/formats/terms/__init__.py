"""File types that hold terms and their translations."""
