"""Meshes that stand in for splats inside the engine, for one run of it."""
