"""glTF and GLB with KHR_gaussian_splatting."""
