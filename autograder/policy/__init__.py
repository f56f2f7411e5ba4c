"""Computes grades from what is stored. It reads and writes no files, and runs no student code."""
