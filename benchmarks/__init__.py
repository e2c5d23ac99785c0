"""Measurements beside peers. Each module is one command; docs/benchmarks/ has the results."""
