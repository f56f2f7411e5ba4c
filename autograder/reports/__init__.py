"""From grades to pages, tables and the terminal."""
