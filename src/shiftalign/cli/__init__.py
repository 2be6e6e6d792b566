"""The command line: a thin caller of the library. Models are imported only when needed."""
