# The component python_compiler: what the Python distribution `kernkeep` adds to the package that
# `kernkeep-runtime` installs. The two have no file in common.
set(component COMPONENT python_compiler EXCLUDE_FROM_ALL)
get_property(openmp GLOBAL PROPERTY KERNKEEP_OPENMP_COPY)
install(TARGETS kernkeep-jit DESTINATION kernkeep ${component})
install(FILES "${PROJECT_BINARY_DIR}/jit/kernkeep-jit.txt" ${openmp} DESTINATION kernkeep ${component})
kernkeep_install_notices(kernkeep/compiler-licenses ${component})
