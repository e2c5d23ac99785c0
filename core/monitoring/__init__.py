"""A model in use: its figures on real decisions, and the tests behind alerts."""
