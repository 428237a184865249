"""The data block, and what else a .blend stores."""
