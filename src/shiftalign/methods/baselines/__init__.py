"""The methods that Chen et al. (2020) compare with."""
