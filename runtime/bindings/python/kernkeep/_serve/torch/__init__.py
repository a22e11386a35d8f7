"""torch.compile. Each part is installed with the module that it patches, since Inductor takes
seconds to import, and its workers import only some of it.
"""

from __future__ import annotations

import functools

import _kernkeep_serve

from ... import _serve

NAMESPACE = "torch-1"

PARTS = {
    "files": "torch._inductor.runtime.cache_dir_utils",
    "tuning": "torch._inductor.runtime.autotune_cache",
    "kernels": "torch._inductor.compile_fx",
    "graphs": "torch._inductor.compile_fx",
}


def install(_: list[str] | None) -> None:
    for part, module in PARTS.items():
        _kernkeep_serve.after_import(
            module, functools.partial(_serve.install, f"torch.{part}", None)
        )
    _kernkeep_serve.serve("triton")
