"""Low-dimensional representations, after Intrator and Edelman (1996)."""
