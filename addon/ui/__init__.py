"""Operators, panels, menus and preferences. Each only calls plain functions."""
