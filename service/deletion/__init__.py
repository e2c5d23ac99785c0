"""Deleting patients' data, with all else that holds it."""
