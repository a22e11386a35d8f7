"""Turns what callers pass into numbers and masks, and results back. Nothing here reduces."""
