test(
  'scale',
  executable('test-scale', 'scale.c', dependencies: live_dep),
  suite: 'live',
  is_parallel: false,
  kwargs: test_kwargs,
)
