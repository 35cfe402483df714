"""Labelled comments: reading them from files, splitting them, and writing tables."""
