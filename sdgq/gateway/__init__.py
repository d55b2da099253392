"""One OpenAI-compatible endpoint in front of the fleet."""
