"""Training from recipes, and evaluation on a corpus."""
