"""Intrator and Edelman's experiments, on simulated fractal images."""
