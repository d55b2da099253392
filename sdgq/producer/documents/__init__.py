"""Every document format is reduced to the same few kinds of block, which are then chunked."""
