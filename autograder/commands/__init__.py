"""One function for each command. It starts a workflow, and prints what that returns.

Each imports its workflow when it runs, so that no command waits for the libraries of another.
A command returns its exit status, or None for success.
"""
