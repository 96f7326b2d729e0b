unwind_deps = [
  base_dep,
  dependency('libdw', version: '>= 0.188', include_type: 'system'),
  dependency('libelf', include_type: 'system'),
  dependency('capstone', version: '>= 4.0', include_type: 'system'),
  dependency('liblzma'),
  cc.find_library('iberty'),
]
unwind_sources = files(
  'mapping.c',
  'registers.c',
)
unwind_dep = declare_dependency(
  link_with: static_library('weft-unwind', unwind_sources, dependencies: unwind_deps),
  dependencies: unwind_deps,
)
