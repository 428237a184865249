"""Deleting floaters."""
