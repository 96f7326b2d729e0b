workload_deps = [dependency('threads'), cc.find_library('dl', required: false)]

foreach name : ['closes', 'counters', 'lives', 'loader', 'ratio', 'server', 'storm', 'without_perf']
  executable(name, name + '.c', dependencies: workload_deps, kwargs: workload_kwargs)
endforeach

# The same programs, built in other ways.
foreach name, build : {
  'stacks': ['stacks.c', ['-O3']],
  'storm-framed': ['storm.c', ['-fno-omit-frame-pointer']],
}
  executable(name, build[0], dependencies: workload_deps,
             kwargs: workload_kwargs + {'c_args': workload_args + build[1]})
endforeach

foreach name, compiler : {
  'ratio-static': [cc.cmd_array(), '-static'],
  'ratio-clang': [find_program('clang'), '-fPIE', '-pie'],
}
  custom_target(
    name,
    input: 'ratio.c',
    output: name,
    depend_files: 'work.h',
    command: [compiler, workload_args, '-pthread', '-I@SOURCE_ROOT@', '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach

foreach name : ['first', 'second']
  shared_library(
    name + '-plugin',
    'plugin.c',
    c_args: workload_args + ['-DPLUGIN_WORK=@0@_plugin_work'.format(name)],
    link_args: workload_kwargs['link_args'],
    include_directories: root_include,
  )
endforeach
