"""Evidence first: code picks a span, and the model writes a question and an answer for it."""
