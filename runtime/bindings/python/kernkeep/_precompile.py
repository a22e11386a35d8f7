"""Builds bundles, through the kernkeep command that lies in this package."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from ._errors import Error
from ._runtime import checked_text

# The command's messages begin with the option that is wrong.
_PARAMETER_OF = {"-j": "jobs", "-o": "output", "--target": "targets"}


def precompile(
    inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    output: str | os.PathLike[str] | None = None,
    targets: str | Iterable[str] | None = None,
    jobs: int | None = None,
) -> None:
    """Compile the kernels of a manifest ahead of time, as `kernkeep precompile` does.

    Parameters
    ----------
    inputs : path or sequence of paths
        Manifests, or bundles to rebuild with this release. Several are merged.
    output : path, optional
        The bundle to write, for `add_bundle`. It is replaced only once every kernel has compiled.
        By default the kernels go only into the cache directory.
    targets : str or sequence of str, optional
        The CPU levels to build for, such as "x86-64-v3". By default, that of this machine.
    jobs : int, optional
        How many compilers run at once. By default, one for each CPU.

    Raises
    ------
    ValueError, TypeError
        If an argument is wrong, such as an unknown target.
    Error
        If an input cannot be read or has a mistake, or a kernel does not compile.

    Examples
    --------
    >>> kk.precompile("kernels.toml", output="app.kkb", targets=["x86-64-v3"])  # doctest: +SKIP
    """
    import subprocess  # Not at the top, where every import of kernkeep would pay for it.

    paths = [_as_path(path, "each of inputs") for path in _listed(inputs)]
    if not paths:
        raise ValueError("precompile needs at least one manifest")
    options = []
    if output is not None:
        options += ["-o", _as_path(output, "output")]
    if targets is not None:
        names = [checked_text(name, "each of targets") for name in _listed(targets)]
        if not names:
            raise ValueError("targets is empty; leave it out to build for this machine")
        options += ["--target", ",".join(names)]
    if jobs is not None:
        options += ["-j", str(jobs)]

    program = os.path.join(os.path.dirname(__file__), "kernkeep")
    command = [program, "precompile", *paths, *options]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode != 0:
        message = done.stderr.decode(errors="replace").removeprefix("kernkeep: ").strip()
        option, colon, complaint = message.partition(":")
        message = _PARAMETER_OF.get(option, option) + colon + complaint
        failure = ValueError if done.returncode == 2 else Error
        raise failure(message or f"kernkeep precompile ended with status {done.returncode}")


def _listed(value: Any) -> list[Any]:
    is_one = isinstance(value, str | bytes | os.PathLike) or not isinstance(value, Iterable)
    return [value] if is_one else list(value)


def _as_path(path: Any, name: str) -> str:
    """So that the command takes no name for an option, or for a standard stream."""
    if not isinstance(path, str | bytes | os.PathLike):
        raise TypeError(f"{name} must be a path, not {type(path).__name__}")
    text = os.fsdecode(path)
    return f"./{text}" if text.startswith("-") else text
