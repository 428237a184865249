"""PlayCanvas's compressed PLY: the ranges of each chunk of 256 splats, packed splats, then SH as bytes."""
