"""Models behind one async call. `protocol` is all that a pipeline sees."""
