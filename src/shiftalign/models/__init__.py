"""Frozen backbones: fetching, converting, tokenising and running them."""
