"""Captures that stay on disk: sequences, 4D captures, and single files by reference."""
