"""Imports point one way: ui and api to scene and formats, scene to render, all to core."""
