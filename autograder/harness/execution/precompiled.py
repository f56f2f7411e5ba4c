"""Lets the many processes of one submission share the work of compiling its files.

One process compiles them, and runs none of the student's code. So what it returns holds nothing
but those files. The checks' side only passes the bytes on, and never loads them.
"""

import marshal
from contextlib import suppress
from types import CodeType
from typing import Any

from autograder.harness.execution.statements import Origin, Statement, statements
from autograder.harness.protocol.messages import Error
from autograder.harness.protocol.salvage import UNPARSABLE


def precompile(sources: list[tuple[str, str]]) -> bytes:
    """Compile each (source, file) both whole and statement by statement. Skip broken ones."""
    compiled = {}
    for source, file in sources:
        with suppress(*UNPARSABLE):
            whole = compile(source, file, "exec", dont_inherit=True)
            found, errors = statements(source, file)
            if not errors:
                compiled[source, file] = whole, [_as_plain_data(statement) for statement in found]
    return marshal.dumps(compiled)


def _as_plain_data(statement: Statement) -> dict[str, Any]:
    """The fields of a statement, without the origin, which `marshal` cannot store."""
    return {name: value for name, value in statement._asdict().items() if name != "origin"}


class Compiler:
    """Compiles a file, unless the result of `precompile` has exactly that text."""

    def __init__(self, precompiled: bytes) -> None:
        self.known: dict[tuple[str, str], Any] = marshal.loads(precompiled) if precompiled else {}

    def whole(self, source: str, file: str) -> CodeType:
        if (source, file) not in self.known:
            return compile(source, file, "exec", dont_inherit=True)
        code: CodeType = self.known[source, file][0]
        return code

    def statements(self, source: str, file: str) -> tuple[list[Statement], list[Error]]:
        if (source, file) not in self.known:
            return statements(source, file)
        origin = Origin(source, file)
        return [Statement(origin, **fields) for fields in self.known[source, file][1]], []
