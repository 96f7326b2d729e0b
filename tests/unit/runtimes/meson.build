test(
  'runtime-verdicts',
  executable('test-runtime-verdicts', 'verdicts.c', link_with: verdict_support,
             dependencies: test_dep),
  suite: 'runtimes',
  kwargs: test_kwargs,
)
