"""Selecting with the mouse."""
