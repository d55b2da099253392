"""Wires the parts together, for the command line and for Python."""
