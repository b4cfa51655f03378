"""Text: reading it from files, and Korean morphemes."""
