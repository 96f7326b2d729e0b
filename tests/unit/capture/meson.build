foreach name : ['kernel', 'decisions', 'descriptors', 'pmu', 'sizing', 'usage']
  program = executable('test-capture-' + name, name + '.c', dependencies: [test_dep, record_dep])
  test('capture-' + name, program, suite: 'capture', kwargs: test_kwargs)
endforeach

mock_machine_dep = declare_dependency(
  link_with: static_library('mock-machine', 'mock_machine.c', 'mock_stacks.c', dependencies: record_dep),
  link_args: '-Wl,--wrap=weft_perf_event_open',
  dependencies: record_dep,
)
program = executable('test-capture-pipeline', 'pipeline.c', dependencies: [mock_machine_dep, test_dep])
test('capture-pipeline', program, suite: 'capture', kwargs: test_kwargs)
