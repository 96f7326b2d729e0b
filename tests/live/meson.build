live_deps = [test_dep, record_dep]
live_dep = declare_dependency(
  link_with: static_library('live-support', 'support.c', dependencies: live_deps),
  dependencies: live_deps,
)

# These run alone: a storm of switches in one test would flood the recordings of the others.
foreach name : ['profiles', 'timelines', 'wait-stacks', 'targets', 'runtimes', 'jit', 'python', 'endings', 'privileges', 'machines']
  program = executable('test-live-' + name, name.underscorify() + '.c', dependencies: live_dep)
  test('live-' + name, program, suite: 'live', is_parallel: false, kwargs: test_kwargs)
endforeach

if host_machine.cpu_family() in ['x86_64', 'aarch64']
  program = executable('test-live-go', 'go.c', dependencies: live_dep)
  test('live-go', program, depends: unwind_fixtures, suite: 'live', is_parallel: false, kwargs: test_kwargs)
endif
