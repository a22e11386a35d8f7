#pragma once

#include <string>
#include <string_view>
#include <vector>

// The system loader. What it loads is never unloaded. Thread-safe, and safe against a `fork`.
namespace kernkeep::inline v1::os {

/// Loads a shared object from a sealed file in memory, or from a private temporary file where that
/// is refused, and gives its handle. Leaves no descriptor and no file. `label` is a plain word for
/// /proc/<pid>/maps. Throws Error with what each way said.
void* load_bytes(std::string_view label, std::string_view object);

/// Loads a file that stays where it is. Throws std::runtime_error.
void* load_file(const std::string& path);

/// The address of a symbol of a loaded object, or null.
void* find_symbol(void* handle, const std::string& name);
/// The same, but null also for a symbol of a library that the object needs.
void* find_own_symbol(void* handle, const std::string& name);

/// The address of each symbol's default version: the host's, or else that of the first of
/// `libraries` with one. Loads those, but gives nothing and leaves none loaded if any is missing.
std::vector<void*> find_default_symbols(const std::vector<std::string>& names,
                                        const std::vector<std::string>& libraries);

/// The paths of the libraries that this process has loaded.
std::vector<std::string> loaded_libraries();

/// The path of the library that defines `symbol` for the loaded `library`: itself, or one that it
/// needs. Empty if there is none.
std::string definer_of(const std::string& symbol, const std::string& library);

/// Makes `dlclose` leave the library that holds this code, in which threads are about to run.
void stay_loaded();

/// Places for short-lived files, the quickest first. Any of them may be missing or read-only.
std::vector<std::string> temporary_directories();

/// A name in `directory` that no other thread, process or copy of this library will choose.
std::string unique_path(std::string_view directory, std::string_view label);

/// The directories of the library or program that holds this code: as it was loaded, and with
/// symbolic links followed.
std::vector<std::string> own_directories();

/// Where the loader looks for what that library or program needs: its run path, among others.
std::vector<std::string> own_search_path();

}  // namespace kernkeep::inline v1::os
