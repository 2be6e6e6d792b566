"""Write files of pairs as a person has edited them."""
