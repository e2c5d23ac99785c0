"""Live performance and alerts, from the record of decisions."""
