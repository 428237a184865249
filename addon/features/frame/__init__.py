"""Framing the body of a capture, where Blender would frame its farthest strays."""
