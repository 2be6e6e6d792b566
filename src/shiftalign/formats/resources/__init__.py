"""Read resource files, in which a program keeps one language's texts under keys."""
