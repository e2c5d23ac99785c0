"""A risk report as a page for people."""
