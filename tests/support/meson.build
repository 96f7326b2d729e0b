support_args = [
  '-DWEFT_BUILD_DIR="@0@"'.format(meson.project_build_root()),
  '-DWEFT_SOURCE_DIR="@0@"'.format(meson.project_source_root()),
]
test_dep = declare_dependency(
  compile_args: support_args,
  link_with: static_library(
    'test-support',
    'jitdump.c',
    'pftrace.c',
    'random_scenario.c',
    'run.c',
    'scenario.c',
    c_args: support_args,
    dependencies: analysis_dep,
  ),
  dependencies: analysis_dep,
)
