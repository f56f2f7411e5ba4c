"""Makes a mistake cost points once when one function of an item calls another."""

import functools
from contextlib import ExitStack, suppress
from unittest import mock


def with_right_parts(module, *names):
    """Try a failed check again, with the reference in place of these functions of the student's.

    The check needs the `solution` fixture, and must make new arguments each time it runs.
    """

    def decorate(check):
        @functools.wraps(check)
        def run(*args, solution, **fixtures):
            with suppress(Exception):
                return check(*args, solution=solution, **fixtures)
            with ExitStack() as patches:
                for name in names:
                    patches.enter_context(mock.patch.object(module, name, getattr(solution, name)))
                check(*args, solution=solution, **fixtures)

        return run

    return decorate
