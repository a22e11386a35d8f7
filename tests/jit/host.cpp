// A user of the library, for the tests that watch one from outside. Each argument is a .c or .cpp
// file that defines `int f(void)`, whose result is printed, or -I and an include directory, or an
// option.
#include <iostream>
#include <string>
#include <vector>

#include "kernkeep/runtime.hpp"
#include "support/files.hpp"
#include "support/kernels.hpp"

int main(int argc, char** argv) try {
  using namespace kernkeep;
  std::vector<std::string> directories;
  std::vector<std::string> options;
  for (const std::string& argument : std::vector<std::string>(argv + 1, argv + argc)) {
    if (argument.starts_with("-I")) {
      directories.push_back(argument.substr(2));
      continue;
    }
    if (argument.starts_with('-')) {
      options.push_back(argument);
      continue;
    }
    Recipe recipe = test::c_kernel(test::read_file(argument));
    if (argument.ends_with(".cpp")) recipe.language = Language::cxx;
    recipe.options = options;
    add_includes(recipe, directories);
    std::cout << test::run(Runtime::global().compile(recipe)) << '\n' << std::flush;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
