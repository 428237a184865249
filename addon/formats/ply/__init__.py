"""The PLY that 3D Gaussian Splatting and its descendants write."""
