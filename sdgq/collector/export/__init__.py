"""Writing the chosen rows: formats, card, report, folder and upload."""
