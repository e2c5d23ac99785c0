"""Methods that learn to rank by risk, after Caruana (2000)."""
