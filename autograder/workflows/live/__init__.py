"""What the marking app does, with no web in it: a gradebook that stays open, and its actions."""
