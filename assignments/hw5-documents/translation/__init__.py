"""The optional route through machine translation. See COMMANDS.md."""
