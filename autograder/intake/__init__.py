"""From what was handed in to submissions."""
