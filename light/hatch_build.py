"""Put the package into the wheel. It lies outside this folder, which hatch's settings refuse."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class IncludePackage(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":  # That one points to the package, and needs no copy.
            package = Path(self.root).parent / "src/shiftalign"
            build_data["force_include"][str(package)] = "shiftalign"
