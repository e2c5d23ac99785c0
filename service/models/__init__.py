"""Model versions: their files, their registry and what can be asked of them."""
