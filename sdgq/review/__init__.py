"""The page on which a person keeps, drops and corrects rows."""
