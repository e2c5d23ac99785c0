"""How versions are made, promoted, exported and deleted."""
