"""Gets one signature of one function: from the store, or by a compile that is then stored."""

from __future__ import annotations

import contextlib
import dataclasses
import pickle
import sys
import warnings
from typing import TYPE_CHECKING, Any

from numba.core import config, errors
from numba.core.compiler import Flags
from numba.core.dispatcher import Dispatcher
from numba.np.ufunc import parallel
from numba.np.ufunc.dufunc import DUFunc
from numba.np.ufunc.gufunc import GUFunc

from ..._errors import NotCachedError
from ..._store.entries import Entries
from ..._store.variants import Variants, unpickled
from . import environment, usage, verify
from .description import Description
from .extensions import extensions
from .facts import Role, Text, given_locals
from .history import Inherited, history_of
from .machine_code import has_plain_address
from .names import plain_name
from .refusal import Reason, Refusal, RefusedError
from .results import StoredResult, compiler_of

if TYPE_CHECKING:
    from collections.abc import Callable

    from .description import Snapshot

# The number is the version of the identities, the payloads and what stored code calls in `links`.
NAMESPACE = "numba-1"


def inherited_from(flags: Any) -> Inherited:
    return Inherited(tuple(sorted(flags.fastmath.flags)), flags.error_model)


@dataclasses.dataclass
class Request:
    function: Any
    arguments: tuple[Any, ...]
    return_type: Any
    flags: Any
    local_types: dict[str, Any]
    compile: Callable[[], Any]
    layout: str | None = None
    """Of a gufunc. Its loop is named after its kernel, so two layouts cannot share one."""
    earlier: Snapshot | None = None
    """The program when a caller was loaded, whose compile would have compiled this too."""


def _describe_inherited_options(description: Description, flags: Any) -> None:
    """A callee keeps the options of its first caller, who may have had others than this one."""
    callees = {label: d for label, d in description.objects.items() if isinstance(d, Dispatcher)}
    ufuncs = {
        label: u for label, u in description.objects.items() if isinstance(u, DUFunc | GUFunc)
    }
    for index, (option, own) in enumerate(inherited_from(flags)._asdict().items()):
        offered = {own}
        for callee in callees.values():
            if option in callee.targetoptions:
                chosen = Flags()
                setattr(chosen, option, callee.targetoptions[option])
                offered.add(inherited_from(chosen)[index])
        # A ufunc always has NumPy's error model.
        for label, callee in (callees | ufuncs if option == "fastmath" else callees).items():
            history = history_of(compiler_of(callee))
            given = getattr(callee, "gufunc_builder", compiler_of(callee)).targetoptions
            for arguments, options in sorted((history.promised | history.compiled).items()):
                if option not in given and offered != {options[index]}:
                    description.add(f"{label}{arguments}: already has {option}", options[index])


def _describe(request: Request, earlier: Snapshot | None) -> Description:
    config.reload_config()
    extensions.refresh()
    description = Description(earlier=earlier)
    description.add_root(request.function)
    for position, argument in enumerate(request.arguments, 1):
        description.add(f"argument {position}", argument)
    description.add("result", request.return_type or Text("inferred"))
    if request.layout:
        description.add("layout", Text(request.layout))
    for name, local_type in sorted(given_locals(request.local_types).items()):
        description.add(f"local {name}", local_type)
    for name, value in request.flags.values().items():
        description.add(f"option {name}", value, Role.RUN)
    _describe_inherited_options(description, request.flags)
    callees = [d for d in description.objects.values() if isinstance(d, Dispatcher)]
    # Numba sets this inside a parallel loop, and so do programs that want no threads.
    if getattr(sys.modules.get("numba.parfors.parfor"), "sequential_parfor_lowering", False) and (
        request.flags.auto_parallel.enabled or any("parallel" in d.targetoptions for d in callees)
    ):
        description.add("parallel loops", Text("sequential"))
    if request.flags.debuginfo or any(d.targetoptions.get("debug") for d in callees):
        for label, thing in list(description.objects.items()):
            if code := getattr(thing, "__code__", None):
                description.add(f"{label}: place", (code.co_filename, list(code.co_lines())))
    return description


class Lookup:
    """Runs under Numba's compiler lock. The claim that it may take ends before `get` returns."""

    def __init__(self, request: Request, earlier: Snapshot | None = None) -> None:
        self._request = request
        self._entries = Entries(NAMESPACE, request.function.__name__)
        self._description = _describe(request, earlier)
        self._answers: dict[frozenset[str], Description] = {}
        self._is_verifying = verify.is_wanted()

    def get(self) -> Any:
        if setting := environment.setting_that_shows_work():
            return self.compile_only(Refusal(Reason.DUMPS, setting))
        if self._request.flags.force_pyobject:
            return self.compile_only(Refusal(Reason.OBJECT_MODE))
        earlier = self._request.earlier
        is_outdated = earlier and self._description.differs_from(earlier)
        if is_outdated and (result := Lookup(self._request, earlier)._find()):
            return result
        if self._description.refusal:
            return self.compile_only(self._description.refusal)
        with self._variants() as variants:
            found = variants.get_or_claim(self._load)
            if found is None:
                return self._compile_and_put(variants)
            if isinstance(found, Refusal):
                return self.compile_only(found)
            return self._compare(found, variants) if isinstance(found, StoredResult) else found

    def compile_only(self, refusal: Refusal | None = None) -> Any:
        if refusal:
            self._entries.note_uncached(refusal.reason.value, refusal.detail)
        with usage.recording() as used:
            result = self._request.compile()
        self._answered(frozenset(used.questions))  # For the histories of what it used.
        return result

    def _variants(self) -> Variants:
        identity = self._description.text + environment.settings() + environment.platform()
        return Variants(self._entries, identity, self._answer if extensions.answers else None)

    def _find(self) -> Any | None:
        """Code for the program as it was, which can no longer be compiled, nor verified."""
        if self._description.refusal:
            return None
        self._is_verifying = False
        with contextlib.suppress(NotCachedError), self._variants() as variants:
            found = variants.get_or_claim(self._load)
            return None if isinstance(found, Refusal) else found
        return None

    def _answered(self, questions: frozenset[str]) -> Description:
        if questions not in self._answers:
            self._answers[questions] = Description(self._description, questions)
            self._answers[questions].add_answers()
        return self._answers[questions]

    def _answer(self, questions: frozenset[str]) -> str:
        answered = self._answered(questions)
        return f"refused: {answered.refusal.reason.value}\n" if answered.refusal else answered.text

    def _load(self, data: bytes, questions: frozenset[str]) -> Any:
        stored = unpickled(data)
        if isinstance(stored, Refusal) or self._is_verifying:
            return stored
        result = stored.load(
            self._request.function, self._answered(questions), self._request.compile
        )
        if result is not None:
            result.library.kernkeep_usage.questions |= questions
            result.library.kernkeep_usage.settings.add(environment.settings())
            result.library.kernkeep_is_stored = True
        return result

    def _compile_and_put(self, variants: Variants) -> Any:
        try:
            with usage.recording() as used:
                result = self._request.compile()
        except errors.ForceLiteralArg:
            # Numba now tries again with a literal. Where compiling is off, it must get that far.
            self._put_refusal(variants, Refusal(Reason.LITERAL), frozenset(used.questions))
            raise
        except BaseException:
            self._answered(frozenset(used.questions))
            raise
        questions = frozenset(used.questions)
        try:
            data = pickle.dumps(self._pack(result, used), protocol=4)
        except RefusedError as refused:
            self._put_refusal(variants, refused.refusal, questions)
        except Exception as error:  # Numba's types and constants may hold anything.
            self._put_refusal(variants, Refusal(Reason.UNDESCRIBABLE, repr(error)), questions)
        else:
            result.library.kernkeep_is_stored = variants.put(data, questions)
        return result

    def _pack(self, result: Any, used: usage.Usage) -> StoredResult:
        result.library._ensure_finalized()  # That of a cfunc is not yet.
        answered = self._answered(frozenset(used.questions))
        refusals = [answered.refusal] if answered.refusal else []
        if used.settings != {environment.settings()}:
            refusals.append(Refusal(Reason.CHANGED, "numba.config"))
        refusals += self._description.changes()
        refusals += sorted(used.refusals)
        if refusals:
            raise RefusedError(*min(refusals, key=lambda refusal: refusal.is_lasting))
        if missed := used.functions - answered.functions:
            raise RefusedError(Reason.UNDESCRIBABLE, f"it is unknown how {min(missed)[0]} is found")
        if answered.runs_foreign_code and has_plain_address(result.library):
            raise RefusedError(Reason.ADDRESS)
        # Older versions of Numba forget that a callee needs the threads to be started.
        starters = [parallel._launch_threads] if _uses_threads(result.library) else []
        return StoredResult.of(result, answered.objects, starters)

    def _put_refusal(self, variants: Variants, refusal: Refusal, questions: frozenset[str]) -> None:
        """An entry that says so keeps others from waiting for a compile that they cannot use."""
        other = self._answered(questions).refusal
        if refusal.is_lasting and (other is None or other.is_lasting):
            variants.put(pickle.dumps(refusal, protocol=4), questions)
            self._entries.note_uncached(refusal.reason.value, refusal.detail)
        else:
            variants.give_up(refusal.reason.value, refusal.detail)

    def _compare(self, stored: StoredResult, variants: Variants) -> Any:
        result = self.compile_only()
        fresh = result.library._final_module.as_bitcode()
        if difference := verify.difference(stored.machine_code.bitcode, fresh):
            variants.discard()
            name = plain_name(self._request.function)
            message = f"KERNKEEP_VERIFY: the stored code of {name} was discarded: {difference}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        return result


def _uses_threads(library: Any) -> bool:
    wanted = ("numba_parallel_for", "get_num_threads", "set_num_threads", "get_thread_id")
    return any(
        function.name in wanted or function.name.endswith("_parallel_chunksize")
        for function in library._final_module.functions
    )
