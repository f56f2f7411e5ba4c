"""Prints the number of different words in input.txt."""

from pathlib import Path

from words import Tally


def main():
    """Print `different N`."""
    ### BEGIN SOLUTION
    print("different", len(Tally().count(Path("input.txt").read_text())))
    ### END SOLUTION


if __name__ == "__main__":
    main()
