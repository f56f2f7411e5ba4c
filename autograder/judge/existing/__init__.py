"""What the judge adds for tests that were written for another tool. Each test is an item."""
