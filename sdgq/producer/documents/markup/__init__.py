"""The source languages of manuals, as HTML: Markdown with its dialects, reStructuredText and AsciiDoc."""
