"""Splats and their maths. Needs numpy only."""
