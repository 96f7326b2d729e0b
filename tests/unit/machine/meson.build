foreach name : ['brief', 'states', 'threads']
  test(name, executable('test-' + name, name + '.c', dependencies: test_dep),
       suite: 'machine', kwargs: test_kwargs)
endforeach
