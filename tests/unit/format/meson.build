foreach name : ['pages', 'records', 'chunks']
  test(
    'format-' + name,
    executable('test-format-' + name, 'test_' + name + '.c', dependencies: test_dep),
    suite: 'unit',
    kwargs: test_kwargs,
  )
endforeach
