"""Splat Layout. Blender wants this file beside the manifest; the code is in addon/."""

from .addon.registration import register, unregister

__all__ = ["register", "unregister"]
