"""The kinds of input. Each says how it is read, what it becomes, and how it is put in words."""
