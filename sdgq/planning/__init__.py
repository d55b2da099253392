"""Which jobs a run needs, and what each starts from."""
