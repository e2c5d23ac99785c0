"""What every route shares: the guard, the process's long-lived parts, and error replies."""
