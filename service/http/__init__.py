"""What every route shares: the guard before it, the parts behind it, and the form of errors."""
