"""An OpenAI-compatible server in the model's place."""
