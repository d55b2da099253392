"""Credentials and contact details in what users give us: finding them, and masking them."""
