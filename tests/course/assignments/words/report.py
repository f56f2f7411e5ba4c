"""Prints the number of different words in input.txt."""

from pathlib import Path

from words import Tally


def main():
    """Print `different N`.

    TODO (10 points): write this, then run `python test.py --test report`.
    """
    raise NotImplementedError


if __name__ == "__main__":
    main()
