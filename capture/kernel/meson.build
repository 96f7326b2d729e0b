kernel_deps = [
  base_dep,
  traceevent_dep,
  dependency('libtracefs', version: '>= 1.6', include_type: 'system'),
]
kernel_sources = files(
  'cgroup.c',
  'cpus.c',
  'instance.c',
  'keeper.c',
  'perf_event.c',
  'perf_record.c',
  'perf_rings.c',
  'procfs.c',
  'tracepoint.c',
  'uprobes.c',
)
kernel_dep = declare_dependency(
  link_with: static_library('weft-kernel', kernel_sources, dependencies: kernel_deps),
  dependencies: kernel_deps,
)
