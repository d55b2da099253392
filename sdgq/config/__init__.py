"""What a user can set: one declaration for the flags, the Python arguments, `sdgq.yaml` and the reference page."""
