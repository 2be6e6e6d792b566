"""Pictures of links: for a terminal, and as SVG, PNG and HTML."""
