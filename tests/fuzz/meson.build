fuzz_deps = [story_dep, perf_forms_dep]
fuzz_library = static_library(
  'test-fuzz',
  'binaries.c', 'fuzzer.c', 'queries.c', 'seeds.c', 'targets.c', 'uses.c',
  dependencies: fuzz_deps,
)
test(
  'fuzz-seeded',
  executable('test-fuzz-seeded', 'test_seeded.c', link_with: fuzz_library, dependencies: fuzz_deps),
  depends: unwind_fixtures,
  suite: 'unit',
  kwargs: long_test_kwargs,
)

# tests/fuzz/run builds this with coverage instrumentation.
if cc.get_id() == 'clang'
  executable(
    'fuzzer',
    link_whole: fuzz_library,
    link_args: '-fsanitize=fuzzer',
    dependencies: fuzz_deps,
    link_depends: unwind_fixtures,
    build_by_default: false,
  )
endif
