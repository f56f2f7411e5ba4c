"""Seeds the global random generators, and keeps those of the two processes in step."""

import random
import sys
from importlib import import_module
from typing import Any

from autograder.harness.protocol.codec import Codec
from autograder.harness.protocol.forms.arrays import check_position
from autograder.harness.protocol.forms.standard import random_parts, random_state
from autograder.harness.protocol.forms.tensors import tensor_bytes
from autograder.harness.protocol.messages import Encoded

LIBRARIES = ("random", "numpy.random", "torch")


def seed_all() -> None:
    """Put every generator that is loaded into the same state."""
    random.seed(0)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(0)
        torch.set_grad_enabled(True)  # an earlier check may have ended inside `no_grad`


class GlobalGenerators:
    """Keeps the global random generators of both processes in sync.

    With this, `random.seed(1)` in a check seeds the student's code too.
    """

    def __init__(self) -> None:
        self.codec = Codec(0)
        self.states = self._current()

    def changes(self) -> dict[str, Encoded]:
        """The states that have changed since the other side last saw them."""
        known, self.states = self.states, self._current()
        return {name: state for name, state in self.states.items() if state != known.get(name)}

    def apply(self, states: dict[str, Encoded], is_trusted: bool) -> None:
        for name in LIBRARIES:
            if name in states and (is_trusted or sys.modules.get(name)):
                _set_state(import_module(name), self.codec.decode(states[name]), is_trusted)
                self.states[name] = states[name]

    def note_new(self) -> None:
        """Record the state of a library that was just loaded, so it is not sent as a change."""
        if any(sys.modules.get(name) for name in LIBRARIES if name not in self.states):
            self.states = self._current() | self.states

    def _current(self) -> dict[str, Encoded]:
        states = {}
        for name in LIBRARIES:
            if library := sys.modules.get(name):
                states[library.__name__] = self.codec.encode(_state(library))
        return states


def _state(library: Any) -> Any:
    if library is random:
        return tuple(random_parts(random))
    if library.__name__ == "torch":
        return tensor_bytes(library.get_rng_state()), library.is_grad_enabled()
    state = library.get_state(legacy=False)
    key = state["state"]["key"].tobytes()
    return key, state["state"]["pos"], state["has_gauss"], state["gauss"]


def _set_state(library: Any, state: Any, is_trusted: bool) -> None:
    if library is random:
        random.setstate(random_state(*state))
    elif library.__name__ == "torch":
        data, has_gradients = state
        library.set_rng_state(library.frombuffer(bytearray(memoryview(data)), dtype=library.uint8))
        if is_trusted:  # so a check's `no_grad` covers student code, but never the other way round
            library.set_grad_enabled(has_gradients)
    else:
        key, position, has_gauss, gauss = state
        check_position({"state": {"pos": position}})
        key = import_module("numpy").frombuffer(key, "uint32")
        library.set_state(("MT19937", key, position, has_gauss, gauss))
