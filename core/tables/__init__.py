"""Users' files, to typed columns, to the numeric matrix."""
