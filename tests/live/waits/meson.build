foreach name : ['reasons', 'locks', 'frames', 'latency']
  program = executable('test-live-' + name, name + '.c', dependencies: live_dep)
  test('live-' + name, program, depends: waits_workloads, kwargs: live_alone_kwargs)
endforeach
