"""The kinds of job. Each is one module here, one request in `schemas`, and a line in `registry`."""
