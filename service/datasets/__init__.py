"""Data sets: taking them in, and reading them back."""
