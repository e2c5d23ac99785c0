"""A risk model as a whole: from a table to a cohort, to a model, to assessed cases."""
