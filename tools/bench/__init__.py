"""./dev bench: our splats against Blender 5.3's own. docs/performance.md gives the method."""
