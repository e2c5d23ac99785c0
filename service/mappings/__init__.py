"""Where in a patient's record each of a model's inputs comes from."""
