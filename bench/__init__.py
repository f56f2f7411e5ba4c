"""Times the kit beside its peers. See course_docs/benchmarks.md."""
