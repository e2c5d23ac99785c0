"""A model's columns: how cases are read by them, and the features that they become."""
