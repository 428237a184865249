"""Matching the colours of captures. The settings' maths is part of core/appearance.py."""
