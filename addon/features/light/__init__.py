"""Lights the props with the scan."""
