# Rows of the tables leave out the fields that they do not need.
simulator_args = ['-Wno-missing-field-initializers']
simulator_dep = declare_dependency(
  compile_args: simulator_args,
  link_with: static_library(
    'simulator',
    'contention.c',
    'division.c',
    'primitives.c',
    'program.c',
    'programs.c',
    'prospect.c',
    'recorder.c',
    'run_queues.c',
    'scheduler.c',
    'trial.c',
    c_args: simulator_args,
    dependencies: test_dep,
  ),
  dependencies: test_dep,
)

test(
  'simulator',
  executable('test-simulator', 'laws.c', dependencies: simulator_dep),
  suite: 'diagnose',
  kwargs: test_kwargs,
)
test(
  'simulated-matrix',
  executable('test-simulated-matrix', 'matrix.c', dependencies: simulator_dep),
  suite: 'diagnose',
  kwargs: test_kwargs,
)
