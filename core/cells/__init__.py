"""What one cell's text means: missing, a number, a date or a category."""
