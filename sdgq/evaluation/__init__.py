"""What `sdgq eval` asks, and what it makes of the replies. `api/evaluate.py` runs the models."""
