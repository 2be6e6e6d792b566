"""The tagger is a small network that marks the words a translation dropped, added or changed."""
