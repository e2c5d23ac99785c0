"""The multitask net, and the methods that train it."""
