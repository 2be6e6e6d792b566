"""What the term checks and `lexicon` share: the forms of a term, and the terms of a corpus."""
