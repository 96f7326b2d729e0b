live_deps = [test_dep, record_dep]
live_dep = declare_dependency(
  link_with: static_library('live-support', 'support.c', dependencies: live_deps),
  dependencies: live_deps,
)

# A recording waits for the kernel for most of its time, so tests that load cannot fail run beside others.
# A test runs alone if it depends on timing, records the whole machine, makes a storm of events that would
# flood other recordings, or kills a recorder, after which another could clean up.
live_beside_kwargs = long_test_kwargs + {'suite': 'live'}
live_alone_kwargs = test_kwargs + {'suite': 'live', 'is_parallel': false, 'priority': -1}

foreach name, kwargs : {
  'endings': live_beside_kwargs,
  'privileges': live_beside_kwargs,
  'profiles': live_beside_kwargs,
  'runtimes': live_beside_kwargs,
  'accidents': live_alone_kwargs,
  'jit': live_alone_kwargs,
  'machines': live_alone_kwargs,
  'python': live_alone_kwargs,
  'targets': live_alone_kwargs,
  'timelines': live_alone_kwargs,
  'wait-stacks': live_alone_kwargs,
}
  program = executable('test-live-' + name, name.underscorify() + '.c', dependencies: live_dep)
  test('live-' + name, program, kwargs: kwargs)
endforeach

if host_machine.cpu_family() in ['x86_64', 'aarch64']
  program = executable('test-live-go', 'go.c', dependencies: live_dep)
  test('live-go', program, depends: unwind_fixtures, kwargs: live_alone_kwargs)
endif
