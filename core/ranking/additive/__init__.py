"""A model that can be read: one curve for each input, taught by the blend."""
