"""Starts the program that lies in the package kernkeep, under each of its names.

This is outside that package, since importing it, and so NumPy, takes far longer than a cache hit.
"""

import os
import signal
import sys


def _become(*words: str) -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    packages = os.path.dirname(os.path.dirname(__file__))
    os.execv(os.path.join(packages, "kernkeep", "kernkeep"), [*words, *sys.argv[1:]])


def command() -> None:
    _become("kernkeep")


def wrap() -> None:
    name = os.path.basename(sys.argv[0])  # That of a compiler, if a link has led here.
    _become("kernkeep-wrap", *([] if name == "kernkeep-wrap" else [name]))


def cc() -> None:
    if sys.argv[1:2] == ["--driver-mode=g++"]:  # From the script kernkeep-c++.
        del sys.argv[1]
        _become("kernkeep-c++")
    _become("kernkeep-cc")
