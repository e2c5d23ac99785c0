"""Typed text as words, and words as the terms that a model reads."""
