"""Runs Bactrian and its peers side by side."""
