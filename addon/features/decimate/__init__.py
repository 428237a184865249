"""Merging a capture's splats into fewer."""
