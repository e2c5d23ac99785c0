"""The second stage: an RBF classifier for a new label, on a stored representation."""
