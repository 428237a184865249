"""Splats as the GPU keeps them."""
