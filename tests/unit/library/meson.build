test(
  'library',
  executable('test-library', 'library.c', 'layout.c', link_with: libweft, dependencies: test_dep),
  depends: weft,
  suite: 'unit',
  kwargs: test_kwargs,
)
