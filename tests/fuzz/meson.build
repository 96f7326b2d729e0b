fuzz_library = static_library(
  'test-fuzz',
  'fuzzer.c', 'seeds.c', 'targets.c',
  dependencies: story_dep,
)
test(
  'fuzz-seeded',
  executable('test-fuzz-seeded', 'test_seeded.c', link_with: fuzz_library, dependencies: story_dep),
  suite: 'unit',
  kwargs: test_kwargs,
)

# tests/fuzz/run builds this with coverage instrumentation.
if cc.get_id() == 'clang'
  executable(
    'fuzzer',
    link_whole: fuzz_library,
    link_args: '-fsanitize=fuzzer',
    dependencies: story_dep,
    build_by_default: false,
  )
endif
