"""The programs: the server with its workers, and backup."""
