"""Describes all that a compile can reach from a function, as text with one fact on each line.

Two processes that get equal text have objects that correspond one to one, by their labels.
"""

from __future__ import annotations

import collections
import itertools
import re
import types as python_types
from typing import TYPE_CHECKING, Any

from numba.core import ccallback, types
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.np.ufunc.dufunc import DUFunc
from numba.np.ufunc.gufunc import GUFunc

from ..._store.entries import utf8
from .bytecode import summarise
from .extensions import extensions
from .facts import (
    UNDEFINED,
    Fact,
    Role,
    Text,
    facts_of,
    is_c_function,
    is_jitable,
    mentioned_attributes,
    suffix_of,
)
from .history import history_of
from .links import address_of_function
from .names import ADDRESS_IN_NAME, is_pure, is_standard_function, plain_name, standard_name
from .refusal import Reason, Refusal, RefusedError
from .usage import question_for
from .values import digest, text_of

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from .extensions import Extension

    # By an object's number and role and a fact's name and role: the text, and the objects in it.
    Snapshot = dict[tuple[int, Role, str, Role], tuple[str, list[tuple[Any, Role]]]]

# Far above what real functions reach: they stop a walk that has strayed into a whole library.
_MOST_OBJECTS = 5000
_MOST_OBJECTS_AFTER_A_REFUSAL = 200
_LONGEST_VALUE = 200
_DEEPEST_VALUE = 40
_REFERENCE = re.compile("\0([0-9]+)\0")


def _name_of(thing: Any) -> str:
    if isinstance(thing, Dispatcher | DUFunc | GUFunc | ccallback.CFunc | _Intrinsic):
        return "@" + plain_name(getattr(thing, "__wrapped__", thing))
    if isinstance(thing, types.Type):
        return ADDRESS_IN_NAME.sub("", thing.name)[:60]
    if isinstance(thing, type) and hasattr(thing, "_overload_func"):
        if is_jitable(thing):
            return f"@register_jitable {plain_name(thing.key)}"  # type: ignore[attr-defined]
        return f"@overload {plain_name(thing._overload_func)}"
    return "a C function" if is_c_function(thing) else plain_name(thing)


class Description:
    """Grows by `add`. It never raises for what it cannot describe, but keeps the first `refusal`.

    One that extends a `base` describes only what that did not reach. It follows the extensions of
    a foreign function only if the name of that is among `questions`. One that is given the
    `earlier` snapshot of another describes the program as it was then, and is only for loading.
    """

    def __init__(
        self,
        base: Description | None = None,
        questions: Iterable[str] = (),
        earlier: Snapshot | None = None,
    ) -> None:
        self.snapshot: Snapshot = dict(base.snapshot) if base else {}
        self._earlier: Snapshot = base._earlier if base else earlier or {}
        self._referred: list[tuple[Any, Role]] = []
        self.refusal: Refusal | None = None
        self.objects: dict[str, Any] = dict(base.objects) if base else {}
        self.functions: set[tuple[str, int]] = set(base.functions) if base else set()
        self.runs_foreign_code: bool = base.runs_foreign_code if base else False
        self._labels: dict[int, str] = dict(base._labels) if base else {}
        self._seen: set[tuple[int, Role]] = set(base._seen) if base else set()
        self._addresses: dict[int, str] = dict(base._addresses) if base else {}
        self._names: set[str] = set(base._names) if base else set()
        self._reached: list[tuple[Any, Role]] = list(base._reached) if base else []
        self._attributes: set[tuple[int, str]] = set(base._attributes) if base else set()
        self._questions = frozenset(questions) if base else None
        self._queue: collections.deque[tuple[Any, Role]] = collections.deque()
        self._lines: dict[str, None] = {}
        self._visited: list[tuple[Any, Role, dict[str, set[str]]]] = []
        self._room = _MOST_OBJECTS
        self._root: Any = None
        self._root_uses = 0

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line in self._lines)

    def label_of(self, number: int) -> str | None:
        """Of the object whose history has this number."""
        return self._labels.get(number)

    def add_root(self, function: Any) -> None:
        """The function to compile. It reads its globals afresh, so they may have changed."""
        self._root = function
        self.add("function", function, Role.COMPILED)

    def add(self, name: str, value: Any, role: Role = Role.NAMED) -> None:
        self._write(name, self._guarded(name, value, role))
        while self._queue:
            if (room := self._room) == 0:
                self._refuse(Reason.UNDESCRIBABLE, f"it reaches over {_MOST_OBJECTS} objects")
                self._queue.clear()
                break
            self._room = room - 1
            self._visit(*self._queue.popleft())
            if not self._queue and self._names:
                self._add_mentioned_attributes()
        if (
            self._root_uses > 1
            and not self._earlier
            and (changed := history_of(self._root).changed)
        ):
            self._refuse(Reason.CHANGED, f"{plain_name(self._root)}: {changed}")

    def add_answers(self) -> None:
        for question in sorted(extensions.answers.keys() & (self._questions or ())):
            for fact in self._of_extensions(extensions.answers[question], question):
                self.add(f"{question}: {fact.name}", fact.value, fact.role)

    def differs_from(self, earlier: Snapshot) -> bool:
        return bool(history_of(self._root).changed) or any(
            key in earlier and earlier[key][0] != text for key, (text, _) in self.snapshot.items()
        )

    def changes(self) -> Iterator[Refusal]:
        """What an overload or another thread has changed since it was described."""
        for thing, role, texts in self._visited:
            reason = Reason.CHANGED if role is Role.COMPILED else Reason.SIDE_EFFECT
            for name, value, inner, _ in facts_of(thing, role):
                if name in texts and self._guarded(name, value, inner) not in texts[name]:
                    yield Refusal(reason, f"{_name_of(thing)}: {name}")

    def _visit(self, thing: Any, role: Role) -> None:
        texts: dict[str, set[str]] = {}
        self._visited.append((thing, role, texts))
        self._reached.append((thing, role))
        facts = itertools.chain(facts_of(thing, role), self._other_facts(thing, role))
        defined = self._add_facts(thing, role, facts, texts)
        history = history_of(thing)
        if defined is not None and not self._earlier:
            known = history.names.setdefault(role, defined)
            history.changed = min(known - defined, default=history.changed)
            known |= defined
        self._check_history(thing)

    def _add_mentioned_attributes(self) -> None:
        for thing, role in self._reached:
            if self._add_facts(thing, role, self._new_attributes(thing, role), {}):
                self._check_history(thing)

    def _new_attributes(self, thing: Any, role: Role) -> Iterator[Fact]:
        for fact in mentioned_attributes(thing, role, self._names):
            if (key := (history_of(thing).number, fact.name)) not in self._attributes:
                self._attributes.add(key)
                yield fact

    def _add_facts(
        self, thing: Any, role: Role, facts: Iterable[Fact], texts: dict[str, set[str]]
    ) -> set[str] | None:
        """The names of those that are fixed and defined, unless they could not be listed."""
        history = history_of(thing)
        label = self._labels[history.number]
        try:
            listed = list(facts)
        except Exception as error:
            self._refuse_for(label, error)
            return None
        defined = set()
        for fact in listed:
            name, key = f"{label}: {fact.name}", (history.number, role, fact.name, fact.role)
            self._referred = []
            if key in self._earlier:
                text, referred = self._earlier[key]
                for each in referred:
                    self._refer(*each)
            else:
                text = self._guarded(name, fact.value, fact.role)
            self._write(name, text)
            if not fact.is_fixed:
                continue
            self.snapshot[key] = text, self._referred
            texts.setdefault(fact.name, set()).add(text)
            if fact.value is not UNDEFINED:  # No code can have come from such a name.
                defined.add(fact.name)
                kept = text if len(text) <= _LONGEST_VALUE else digest(utf8(text))
                if history.facts.setdefault(fact.name, kept) != kept:
                    history.changed = fact.name
        self._referred = []
        return defined

    def _check_history(self, thing: Any) -> None:
        history = history_of(thing)
        if history.changed and thing is not self._root and not self._earlier:
            self._refuse(Reason.CHANGED, f"{self._labels[history.number]}: {history.changed}")

    def _other_facts(self, thing: Any, role: Role) -> Iterator[Fact]:
        if isinstance(thing, python_types.FunctionType) and role is not Role.NAMED:
            self.functions |= summarise(thing.__code__).functions
            self.runs_foreign_code |= role is Role.RUN
            if role is not Role.COMPILED and not is_standard_function(thing):
                self._names |= summarise(thing.__code__).names
        if is_c_function(thing) or isinstance(thing, ccallback.CFunc):
            label = self._labels[history_of(thing).number]
            first = self._addresses.setdefault(address_of_function(thing), label)
            yield Fact("address", Text(f"that of {first}"), is_fixed=False)
        if self._questions is None or question_for(thing) in self._questions:
            yield from self._of_extensions(extensions.of_function(thing), thing)

    @staticmethod
    def _of_extensions(found: list[Extension], subject: Any) -> Iterator[Fact]:
        if not found:
            return
        # Code that was compiled before an extension was registered does not have it.
        history = history_of(found)
        history.extensions = history.extensions or len(found)
        for number, (kind, key, code) in enumerate(found, 1):
            name = f"{kind} {number}" + (", added later" if number > history.extensions else "")
            yield Fact(name, code, is_fixed=False)
            if key is not subject:
                yield Fact(f"{name} is for", key, Role.NAMED, is_fixed=False)

    def _guarded(self, name: str, value: Any, role: Role) -> str:
        try:
            return self._describe(value, role, _DEEPEST_VALUE)
        except Exception as error:
            self._refuse_for(name, error)
            return "?"

    def _describe(self, value: Any, role: Role, depth: int) -> str:
        """Text in which other objects stand as the numbers of their histories."""
        if isinstance(value, Text):
            return str(value)
        if depth == 0:
            raise RefusedError(Reason.UNDESCRIBABLE, "a value that holds itself, or is too deep")
        is_root = value is self._root and role is Role.COMPILED
        if not is_root and (name := standard_name(value)):
            if role is Role.RUN and not is_pure(name):
                raise RefusedError(Reason.UNDESCRIBABLE, f"the compile may use {name}")
            return name + suffix_of(name)
        text = text_of(value, lambda part: self._describe(part, role, depth - 1))
        if text is not None:
            return text
        self._root_uses += is_root
        return f"\0{self._refer(value, role)}\0"

    def _refer(self, thing: Any, role: Role) -> int:
        self._referred.append((thing, role))
        number = history_of(thing).number
        if number not in self._labels:
            label = name = _name_of(thing).replace("\n", " ")
            count = 1
            while label in self.objects:
                count += 1
                label = f"{name} ({count})"
            self._labels[number], self.objects[label] = label, thing
        if (number, role) not in self._seen:
            self._seen.add((number, role))
            self._queue.append((thing, role))
        return number

    def _write(self, name: str, text: str) -> None:
        text = _REFERENCE.sub(lambda match: self._labels[int(match[1])], text)
        if len(text) > _LONGEST_VALUE or "\n" in text:
            text = f"{text.partition(chr(10))[0][:80]}... {digest(utf8(text))}"
        self._lines[f"{name} = {text}"] = None

    def _refuse_for(self, name: str, error: Exception) -> None:
        reason, detail = (
            error.refusal if isinstance(error, RefusedError) else (Reason.UNDESCRIBABLE, str(error))
        )
        self._refuse(reason, f"{name}: {detail}" if detail else name)

    def _refuse(self, reason: Reason, detail: str) -> None:
        # The walk goes on for a while, so that the histories of what is compiled are begun.
        if self.refusal is None:
            self.refusal = Refusal(reason, detail)
            self._room = min(self._room, _MOST_OBJECTS_AFTER_A_REFUSAL)
