"""A job queue for synthetic training data."""
