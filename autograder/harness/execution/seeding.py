"""Makes unseeded randomness in student code repeatable, so that a regrade gives the same result."""

import importlib.util
import os
import random
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from autograder.harness.protocol.randomness import seed_all

_entropy = random.Random(1)
_seed = random.Random.seed


def install() -> None:
    """Replace the sources from which generators without a seed draw one."""

    def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
        _seed(generator, _entropy.getrandbits(64) if a is None else a, version)

    module: Any = random
    module.Random.seed = seed
    module.seed = module._inst.seed
    # NumPy, `secrets` and `uuid` draw from these two.
    os.urandom = module._urandom = _entropy.randbytes
    if torch := sys.modules.get("torch"):
        _fix_torch(torch)
    else:
        sys.meta_path.insert(0, _SeedTorchOnImport())


def reseed() -> None:
    """Start from the same state, whatever ran before."""
    _entropy.seed(1)
    seed_all()


def _fix_torch(torch: Any) -> None:
    """Seed PyTorch, and keep `torch.seed()` from asking the system for a new seed."""

    def seed() -> int:
        return int(torch.manual_seed(_entropy.getrandbits(63)).initial_seed())

    if "default_generator" in vars(torch):  # `silence` may have put a stand-in there
        torch.default_generator.manual_seed(0)
        torch.seed = torch.random.seed = seed


class _SeedTorchOnImport:
    """An import hook that seeds PyTorch as soon as it is imported.

    PyTorch seeds itself in C at import, which may happen in the middle of a check.
    """

    is_searching = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "torch" or self.is_searching:
            return None
        self.is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.is_searching = False
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_seed(module: ModuleType) -> None:
                load(module)
                _fix_torch(module)

            spec.loader.exec_module = load_and_seed  # type: ignore[method-assign]
        return spec
