"""One of Numba's code libraries, as plain data that another process can load."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import llvmlite.binding as llvm
from numba.core.codegen import RuntimeLinker
from numba.core.registry import cpu_target

from .refusal import Reason, RefusedError

# A number that is cast to a pointer, or that lies where Linux maps the heap and libraries.
_ADDRESS = re.compile(r"inttoptr \(i64 \d{6,}|i64 (9[3-9]|1[34]\d|1[89]\d|2[78]\d)\d{12}\b")


class MachineCode(NamedTuple):
    name: str
    code: bytes
    bitcode: bytes
    """For inlining into later callers, and for inspection."""
    imports: list[str]
    """The symbols that it takes from the process."""
    has_recursion: bool

    @classmethod
    def of(cls, library: Any) -> MachineCode:
        library._ensure_finalized()
        module = library._final_module
        symbols = [*module.functions, *module.global_variables]
        undefined = [symbol.name for symbol in symbols if symbol.is_declaration]
        prefix = RuntimeLinker.PREFIX
        callers = {name.removeprefix(prefix) for name in undefined if name.startswith(prefix)}
        if callers - {symbol.name for symbol in symbols if not symbol.is_declaration}:
            raise RefusedError(Reason.RECURSION)
        imports = [name for name in undefined if llvm.address_of_symbol(name)]
        code = library._get_compiled_object()
        return cls(library.name, code, module.as_bitcode(), imports, bool(callers))

    def can_link(self) -> bool:
        """LLVM ends the process for a symbol that is missing."""
        return all(map(llvm.address_of_symbol, self.imports))

    def load(self) -> Any:
        codegen = cpu_target.target_context.codegen()
        if self.has_recursion:
            # Such calls go through pointers, which Numba makes only for code that it compiles.
            codegen._rtlinker.scan_unresolved_symbols(
                llvm.parse_bitcode(self.bitcode), codegen._engine
            )
        library = codegen.unserialize_library((self.name, "object", (self.code, self.bitcode)))
        # With the real module in place of an empty one, it is like a library that was compiled.
        library._final_module, library._shared_module = library._shared_module, None
        library._compiled_object, library._disable_inspection = self.code, False
        library._finalize_dynamic_globals()
        if self.has_recursion:
            codegen._scan_and_fix_unresolved_refs(library._final_module)
        return library


def has_plain_address(library: Any) -> bool:
    """Whether an intrinsic seems to have written an address into the code as a number."""
    return _ADDRESS.search(str(library._final_module)) is not None
