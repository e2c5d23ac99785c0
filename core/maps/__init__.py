"""Two-dimensional maps by multidimensional scaling."""
