"""Deleting, moving, copying and extracting the selected splats."""
