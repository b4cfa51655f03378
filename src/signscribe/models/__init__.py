"""The models: one folder each, with their shared parts in `layers`."""
