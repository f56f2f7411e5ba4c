"""Commands that run your documents.py on the corpus. See COMMANDS.md."""
