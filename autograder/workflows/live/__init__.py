"""The logic of the marking app, without its web pages: an open gradebook, and changes to it."""
