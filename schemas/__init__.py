"""Every request and reply of the HTTP API."""
