"""The blocks that any pipeline can use."""
