"""Runs the checks on a submission, and decides its result."""
