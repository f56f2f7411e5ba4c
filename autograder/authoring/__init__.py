"""Generates, tests and releases assignments."""
