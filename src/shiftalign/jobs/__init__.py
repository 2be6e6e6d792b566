"""What is done with links: projecting, translating, lexicons, analyses and pictures."""
