"""Users' files, of any format and layout, as a header and rows of cells."""
