"""What every pass stands on: programs, textures, the scan and the sort."""
