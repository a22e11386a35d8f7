"""Fast reductions, and your own C and C++ kernels, compiled once and cached.

The functions have NumPy's names, keywords and result types. Importing starts no thread and touches
no cache. See docs/python.md.
"""

from . import _core, _reduce  # noqa: F401
from ._compile import Kernel as Kernel
from ._compile import compile as compile
from ._core import *  # noqa: F403  `reduce`, and a function for each of the engine's operations.
from ._errors import CompileError as CompileError
from ._errors import Error as Error
from ._errors import NotCachedError as NotCachedError
from ._expression import Expression as Expression
from ._expression import expression as expression
from ._groups import Groups as Groups
from ._partial import Partial as Partial
from ._precompile import precompile as precompile
from ._reducer import Reducer as Reducer
from ._runtime import Runtime as Runtime
from ._runtime import Statistics as Statistics
from ._runtime import add_bundle as add_bundle
from ._runtime import set_num_threads as set_num_threads
from ._runtime import stats as stats
from ._serve import serve as serve
from ._store import Claim as Claim
from ._store import find as find
from ._store import get_or_claim as get_or_claim
from ._store import get_or_create as get_or_create
from ._store import load as load
from ._windows import Windows as Windows

__version__ = _core.version

# Assigned this way, since type checkers would take a computed `__all__` for an empty one.
globals()["__all__"] = ["__version__", *(name for name in dir() if not name.startswith("_"))]
