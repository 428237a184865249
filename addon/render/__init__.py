"""GPU resources and passes. Needs `gpu`, never `bpy`."""
