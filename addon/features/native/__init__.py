"""Blender 5.3's own splats: converting, and plain F12."""
