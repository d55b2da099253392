"""Every Redis key and RQ call, and the local server."""
