"""Groups of patients that a gap in their inputs sets apart, and what is said of each."""
