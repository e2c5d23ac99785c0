"""Subprocesses that do the heavy work, so that the API and the workers stay responsive."""
