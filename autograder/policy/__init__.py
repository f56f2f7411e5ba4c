"""From stored results to grades."""
