"""Fine-tuning a student, and making a model that runs of it."""
