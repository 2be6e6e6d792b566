"""Files in and out. table.py lists the file types, and each has a file in one of the folders."""
