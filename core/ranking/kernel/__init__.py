"""Multitask kernel regression on a learned, weighted Euclidean distance."""
