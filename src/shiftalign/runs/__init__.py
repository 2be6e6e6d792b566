"""A whole corpus, a shard at a time: in this process or on Ray, and resumable."""
