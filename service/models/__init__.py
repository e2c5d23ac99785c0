"""Model versions: their files, their references, and those in memory."""
