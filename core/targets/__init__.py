"""What is predicted: an event by a horizon, in patients who may be lost before it."""
