"""Reading a PDF from the positions of its characters."""
