"""Ways to turn a batch of pairs into score matrices. `table.py` lists them all."""
