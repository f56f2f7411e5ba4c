"""The web APIs of Moodle and Canvas. Only `pull` and `push` import this."""
