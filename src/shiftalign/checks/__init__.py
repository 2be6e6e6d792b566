"""The checks that find what is wrong with a translation. `check` and `filter` share them."""
