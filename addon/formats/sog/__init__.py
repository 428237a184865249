"""PlayCanvas's SOG: quantised splats in lossless images, described by a meta.json."""
