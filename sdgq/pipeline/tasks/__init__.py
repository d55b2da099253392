"""The blocks behind the assistant, preference, reasoning and tools pipelines."""
