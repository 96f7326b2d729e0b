foreach name : ['fast-path', 'narrow-tracks', 'priorities', 'states', 'threads']
  test(name, executable('test-' + name, name.underscorify() + '.c', dependencies: test_dep),
       suite: 'machine', kwargs: test_kwargs)
endforeach
