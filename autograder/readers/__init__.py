"""Readers that turn a folder of tests, or an nbgrader assignment, into an `Assignment`."""
