"""Puts the course into the wheel, for `autograder init`, without the links to real data."""

import os
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleCourse(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        for top in ("assignments", "solutions", "datasets", "course_docs"):
            for folder, _, names in os.walk(Path(self.root, top)):
                for path in (Path(folder, name) for name in names):
                    if not path.is_symlink() and not path.parent.name.endswith("cache__"):
                        target = Path("autograder/bundled", path.relative_to(self.root))
                        build_data["force_include"][str(path)] = target.as_posix()
