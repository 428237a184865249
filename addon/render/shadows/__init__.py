"""The shadows that meshes cast on splats."""
