"""Pictures of links: for a terminal, and as a grid in SVG, PNG and HTML."""
