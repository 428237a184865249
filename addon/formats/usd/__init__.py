"""OpenUSD's ParticleField3DGaussianSplat."""
