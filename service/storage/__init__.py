"""SQL tables, migrations and blobs."""
