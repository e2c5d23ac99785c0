"""The one way from a request's cases to a reply."""
