"""Taxonomy files, documents and datasets, read into the units that jobs work on."""
