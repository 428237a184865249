"""Painting the colour and the opacity of splats."""
