"""Compares the kit's speed with that of other graders, which are called its peers here.

See course_docs/benchmarks.md.
"""
