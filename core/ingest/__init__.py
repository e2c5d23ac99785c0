"""A file as a typed, stored table."""
