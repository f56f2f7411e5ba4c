"""The marking app that `autograder serve` starts."""
