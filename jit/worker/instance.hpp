#pragma once

#include <llvm/ADT/IntrusiveRefCntPtr.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <memory>
#include <string>
#include <vector>

#include "jit/worker/files.hpp"

namespace clang {
class CompilerInstance;
}

// The part of frontend.cpp whose types are LLVM's. Those headers are slow to compile, so few files
// include this one.
namespace kernkeep::inline v1::worker {

std::vector<const char*> c_strings(const std::vector<std::string>& texts);

/// `files`, and the machine's own wherever those give no answer.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> over_the_machine(Files files);

/// Clang's front end with the arguments of `clang -cc1`; null after it has reported a bad one.
std::unique_ptr<clang::CompilerInstance> make_compiler(
    const llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>& files,
    const std::vector<std::string>& arguments);

}  // namespace kernkeep::inline v1::worker
