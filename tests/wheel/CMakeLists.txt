# tools/wheel has a build of its own, so this needs no target.
add_custom_target(tests-wheel)
kernkeep_pytest(wheel FILES test_conda.py test_wheels.py)
set_tests_properties(wheel.test_conda wheel.test_wheels PROPERTIES TIMEOUT 5400 RUN_SERIAL ON)
