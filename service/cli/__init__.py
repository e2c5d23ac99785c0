"""The `wardrank` command."""
