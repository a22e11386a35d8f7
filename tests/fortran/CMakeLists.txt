# A Fortran compiler cannot link another compiler's sanitizers, so this goes with the plain build.
include(CheckLanguage)
check_language(Fortran)
if(KERNKEEP_SANITIZE)
  return()
elseif(NOT CMAKE_Fortran_COMPILER)
  kernkeep_left_out(install fortran "there is no Fortran compiler")
  return()
endif()
enable_language(Fortran)
kernkeep_fortran_module("${PROJECT_SOURCE_DIR}/runtime/bindings/fortran")

add_executable(test_fortran module_test.f90)
target_link_libraries(test_fortran PRIVATE kernkeep::fortran)
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  target_compile_options(kernkeep_fortran PRIVATE
    -std=f2018 -fcheck=bounds,pointer -Wall -Wno-maybe-uninitialized $<$<BOOL:${KERNKEEP_WERROR}>:-Werror>)
endif()
kernkeep_label(install test_fortran)

if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  add_executable(test_fortran_traps traps_test.f90)
  target_link_libraries(test_fortran_traps PRIVATE kernkeep::fortran)
  target_compile_options(test_fortran_traps PRIVATE -ffpe-trap=invalid,zero,overflow,underflow)
  kernkeep_label(install test_fortran_traps)
  add_test(NAME fortran.a_program_that_traps_gets_its_answers COMMAND test_fortran_traps)
  set_tests_properties(fortran.a_program_that_traps_gets_its_answers PROPERTIES
    LABELS install PASS_REGULAR_EXPRESSION "^passed\n$"
    ENVIRONMENT "KERNKEEP_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache;KERNKEEP_MAX_FILES=0")
endif()

# tests/mpi runs these.
if(TARGET kernkeep_mpi)
  find_package(MPI COMPONENTS Fortran)
  if(MPI_Fortran_HAVE_F08_MODULE)
    kernkeep_mpi_fortran_module("${PROJECT_SOURCE_DIR}/runtime/bindings/fortran")
    add_executable(test_fortran_ranks ranks_test.f90)
    add_executable(example_ocean "${PROJECT_SOURCE_DIR}/docs/examples/ocean.f90")
    target_link_libraries(test_fortran_ranks PRIVATE kernkeep::mpi_fortran MPI::MPI_Fortran)
    target_link_libraries(example_ocean PRIVATE kernkeep::mpi_fortran MPI::MPI_Fortran)
    target_compile_options(example_ocean PRIVATE
      $<$<Fortran_COMPILER_ID:GNU>:-ffpe-trap=invalid,zero,overflow>)
  else()
    kernkeep_left_out(install fortran_mpi "MPI has no module mpi_f08 for this compiler")
  endif()
endif()

# fortran_test(<case of module_test.f90> <what it must print>)
function(fortran_test name expected)
  add_test(NAME fortran.${name} COMMAND test_fortran ${name})
  set_tests_properties(fortran.${name} PROPERTIES LABELS install PASS_REGULAR_EXPRESSION "${expected}"
    ENVIRONMENT "KERNKEEP_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
endfunction()

foreach(name
    sections_give_what_the_intrinsics_give sections_are_read_where_they_lie
    components_and_expressions_are_read_right every_type_is_read_and_assigned
    positions_and_neighbour_lists_count_from_one keywords_reach_the_engine
    windows_move_along_a_dimension a_moving_mean_is_the_same_in_a_list
    states_merge_only_with_their_own_kind a_piece_may_have_no_label_or_no_groups
    each_reducer_may_have_its_own_options first_and_last_go_by_array_element_order
    own_kernels_are_compiled_once failures_set_stat_and_change_nothing)
  fortran_test(${name} "^passed")
endforeach()
fortran_test(a_failure_without_stat_stops "ERROR STOP:? kernkeep: .*mean")
fortran_test(a_result_of_another_shape_stops "shape \\(3\\) is assigned to one of \\(2\\)")
fortran_test(a_result_too_large_for_its_integer_stops "needs an integer\\(int64\\)")
fortran_test(a_variable_that_is_not_allocated_stops "allocate the variable .* shape \\(2\\)")
