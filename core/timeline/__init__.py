"""Timed readings and a decision time, as what was known by then and what came after."""
