"""JSON with character spans, which is written back in the shape that it came in."""
