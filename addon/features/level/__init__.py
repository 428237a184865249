"""Standing a capture upright, at its real size."""
