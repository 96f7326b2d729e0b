foreach name : ['pages', 'records', 'chunks', 'split-pages', 'rates']
  test(
    'format-' + name,
    executable('test-format-' + name, 'test_' + name.underscorify() + '.c', dependencies: test_dep),
    suite: 'unit',
    kwargs: test_kwargs,
  )
endforeach
