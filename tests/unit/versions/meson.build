test(
  'versions',
  executable('test-versions', 'versions.c', dependencies: export_fixtures_dep),
  suite: 'unit',
  kwargs: test_kwargs,
)
