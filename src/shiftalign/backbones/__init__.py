"""Pretrained and trained networks: download, conversion, pieces and forward passes."""
