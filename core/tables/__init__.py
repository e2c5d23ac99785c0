"""The stored table, and what can be told of its rows."""
