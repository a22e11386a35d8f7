kernkeep_layer(reduce BELOW resolve USES TBB::tbb SOURCES
  arguments.cpp array.cpp axis_job.cpp call.cpp formula.cpp group_job.cpp group_plan.cpp groups.cpp
  input.cpp integers.cpp kernel_entry.cpp kernel_recipe.cpp kernel_set.cpp layout.cpp memory.cpp operations.cpp
  pass.cpp reduction.cpp shapes.cpp stack_plan.cpp states.cpp team.cpp terms.cpp types.cpp view.cpp)
