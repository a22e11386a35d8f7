"""Compiles the kernels of kernels.toml while the wheel is built, and puts them into it."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import kernkeep as kk
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Precompile(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = TemporaryDirectory()
        bundle = Path(self.scratch.name, "kernels.kkb")
        manifest = Path(self.root, "kernels.toml")
        kk.precompile(manifest, output=bundle, targets=["x86-64", "x86-64-v3"])
        build_data["force_include"][str(bundle)] = "anomalies/kernels.kkb"
        # The bundle is machine code, but suits any Python.
        build_data["tag"] = "py3-none-linux_x86_64"
        build_data["pure_python"] = False

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
