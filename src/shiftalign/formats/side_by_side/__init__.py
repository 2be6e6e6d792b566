"""The page that shows a document beside its translation, with its script and its style sheet."""
