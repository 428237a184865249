"""Niantic's SPZ."""
