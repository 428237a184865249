"""Matching the colours of captures. The maths is part of core/appearance.py."""
