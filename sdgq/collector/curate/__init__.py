"""Choosing among the accepted rows: duplicates, exclusions, the split and the mix."""
