foreach name : ['reasons', 'locks', 'frames', 'latency']
  program = executable('test-live-' + name, name + '.c', dependencies: live_dep)
  test('live-' + name, program, suite: 'live', is_parallel: false, depends: waits_workloads,
       kwargs: test_kwargs)
endforeach
