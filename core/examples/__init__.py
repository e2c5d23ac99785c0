"""Simulated data for demonstrations and tests."""
