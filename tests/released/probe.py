"""Shows abidiff the types of the public interface.

abidiff reads types from debug information, which would make the library slow to build. A probe is
a small library that has it: one variable for each function, type and constant of a release. The
same probe is compiled against that release's headers and against today's, by the same compiler.
"""

import re
import subprocess

PROLOGUE = """
#include <kernkeep/kernkeep.h>
#include <kernkeep/kernkeep.hpp>
#include <kernkeep/mpi.hpp>
#include <kernkeep/store.hpp>

// Picks an overload by its parameters. abidiff cannot read pointers to members, so it gives none.
template <class... A> struct Taking {
  template <class R> static auto of(R (*)(A...)) -> R (*)(A...);
  template <class R, class C> static auto of(R (C::*)(A...) const) -> R (*)(const C&, A...);
};
struct ompi_communicator_t;
"""
MPI_H = "typedef struct ompi_communicator_t* MPI_Comm;\n#define MPI_COMM_NULL nullptr\n"


def public_symbols(description):
    names = re.findall(r"<elf-symbol name='(\w+)' type='func-type'", description)
    return [name for name in names if "resolve" not in name and "8kernkeep2v11c" not in name]


def functions(symbols):
    """A symbol's name has its parameters, but not its result; and in C, neither."""
    names = subprocess.check_output(["c++filt", *symbols], text=True)
    for symbol, name in zip(symbols, names.splitlines(), strict=True):
        if symbol.startswith("kk_"):
            yield f"decltype(&{symbol}) probe_{symbol};"
            continue
        parts = re.fullmatch(r"([\w:~]+)(?:\[abi:\w+\])?\((.*)\)(?: const)?", name)
        function, parameters = parts.groups()
        if not re.search(r"\b(\w+)::~?\1$", function):  # Not a constructor or destructor
            yield f"decltype(Taking<{parameters}>::of(&{function})) probe{symbol};"


def cpp_types(headers):
    for header in sorted(headers.glob("*.hpp")):
        space = "kernkeep::mpi" if header.stem == "mpi" else "kernkeep"
        definition = r"^(?:enum class|class|struct) (?:KERNKEEP_API )?(\w+) [:{]"
        for name in re.findall(definition, header.read_text(), re.MULTILINE):
            yield f"{space}::{name}* probe_{name};"


def c_fields_and_constants(headers):
    """C structs may grow at the end, so each field is probed alone. Lengths stand for numbers."""
    text = re.sub(r"/\*.*?\*/", "", (headers / "kernkeep.h").read_text(), flags=re.DOTALL)
    for name in re.findall(r"\b(KK_\w+) =", text):
        yield f"char probe_{name}[{name} + 1];"
    for struct, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", text, re.DOTALL):
        for field in re.findall(r"(\w+)(?:\)\(.*\))?;", body):
            yield f"char probe_{struct}_{field}_offset[offsetof({struct}, {field}) + 1];"
            yield f"decltype({struct}::{field})* probe_{struct}_{field};"


def source_for(made):
    headers = made / "include/kernkeep"
    symbols = public_symbols("".join(file.read_text() for file in sorted(made.glob("*.abi"))))
    lines = [*functions(symbols), *cpp_types(headers), *c_fields_and_constants(headers)]
    return PROLOGUE + "\n".join(lines) + "\n"


def build(source, include, folder):
    """Compiles a probe in a new folder, against the headers under `include`."""
    folder.mkdir()
    (folder / "mpi.h").write_text(MPI_H)
    (folder / "probe.cpp").write_text(source)
    flags = ["-std=c++20", "-g", "-femit-class-debug-always", "-fno-access-control", "-shared"]
    command = ["g++", *flags, "-fPIC", f"-I{include}", "-I.", "probe.cpp", "-o", "probe.so"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "probe.so"
