"""The cameras that a capture was trained from."""
