# Every test speaks TAP, and all but install/ are GLib test programs. A folder lists them with
#   test('NAME', executable('test-NAME', ..., dependencies: test_dep), suite: ..., kwargs: test_kwargs)
test_env = environment({
  'G_DEBUG': 'gc-friendly',
  'G_SLICE': 'always-malloc',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
})
test_kwargs = {'protocol': 'tap', 'env': test_env, 'timeout': 240}
# These start first, so that no CPU waits for them at the end.
long_test_kwargs = test_kwargs + {'priority': 1}

# Workloads are built as users build their programs: optimised, position-independent, without
# frame pointers and without sanitizers.
workload_args = ['-D_GNU_SOURCE', '-O2', '-g', '-fomit-frame-pointer', '-fno-sanitize=all']
workload_kwargs = {
  'c_args': workload_args,
  'cpp_args': workload_args,
  'link_args': ['-fno-sanitize=all'],
  'include_directories': root_include,
  'pie': true,
}
add_languages('cpp', native: false)

foreach part : [
  'support', 'simulator',
  'workloads', 'workloads/waits', 'workloads/scaling', 'workloads/unseen',
  'unit/format', 'unit/symbols', 'unit/capture', 'unit/machine', 'unit/import', 'unit/perf',
  'unit/classify', 'unit/query', 'unit/profile', 'unit/export', 'unit/diagnose', 'unit/manual',
  'unit/sql', 'unit/system', 'unit/library', 'unit/runtimes', 'unit/versions', 'install',
  'browser', 'golden', 'fuzz', 'live', 'live/waits', 'live/scale', 'gui', 'bench',
]
  subdir(part)
endforeach
