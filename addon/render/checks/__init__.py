"""Proves the passes on this GPU, and times them."""
