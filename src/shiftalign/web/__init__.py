"""The server: a JSON API, and one page to see and correct links."""
