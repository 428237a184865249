"""Splats in a Blender scene: the data block, what is visible, caches and the draw handler."""
