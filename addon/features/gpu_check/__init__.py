"""Check This GPU, for bug reports."""
