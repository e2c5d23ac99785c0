"""The report of a risk model, in the order of TRIPOD+AI. It holds aggregates alone."""
