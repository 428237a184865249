"""Fitting one capture onto another."""
