"""Starts the kernkeep command, a program that lies beside the extension module."""

import os
import signal
import sys

from . import _core


def main() -> None:
    """Replace this process with the command."""
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(_core.__file__), "kernkeep")
    os.execv(program, ["kernkeep", *sys.argv[1:]])


if __name__ == "__main__":
    main()
