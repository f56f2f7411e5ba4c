"""From grades to pages and files for other systems."""
