waits_threads = dependency('threads')
waits_workloads = [
  executable('calls', 'calls.cpp', dependencies: waits_threads, kwargs: workload_kwargs),
  executable('openmp', 'openmp.c', dependencies: dependency('openmp'), kwargs: workload_kwargs),
  executable('primitives', 'primitives.cpp', dependencies: waits_threads,
             override_options: ['cpp_std=c++20'], kwargs: workload_kwargs),
]
foreach name : [
  'convoy', 'crunch', 'game', 'hidden_locks', 'latency', 'objects', 'reasons', 'sleepers',
  'two_processes', 'two_sites',
]
  waits_workloads += executable(name.replace('_', '-'), name + '.c', dependencies: waits_threads,
                                kwargs: workload_kwargs)
endforeach
