foreach name : ['reasons', 'locks', 'call-sites', 'goroutines', 'objects', 'paths', 'scheduling', 'zones']
  program = executable('test-query-' + name, name.underscorify() + '.c', dependencies: test_dep)
  test('query-' + name, program, suite: 'query', kwargs: test_kwargs)
endforeach
