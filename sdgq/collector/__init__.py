"""From finished runs to a dataset folder: deduplicated, split, mixed and described."""
