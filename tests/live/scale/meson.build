foreach name : ['scale', 'launching', 'hardware']
  test(
    name,
    executable('test-' + name, name + '.c', dependencies: live_dep),
    suite: 'live',
    is_parallel: false,
    kwargs: test_kwargs,
  )
endforeach
