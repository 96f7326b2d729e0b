perf_forms_dep = declare_dependency(
  link_with: static_library('perf-forms', 'forms.c', dependencies: bench_dep),
  dependencies: bench_dep,
)
test(
  'import-perf',
  executable('test-perf', 'test_perf.c', dependencies: [perf_forms_dep, story_dep]),
  depends: unwind_fixtures,
  suite: 'unit',
  kwargs: test_kwargs,
)
test(
  'import-profiles',
  executable('test-profiles', 'test_profiles.c', dependencies: [perf_forms_dep, story_dep]),
  depends: unwind_fixtures,
  suite: 'unit',
  kwargs: test_kwargs,
)
