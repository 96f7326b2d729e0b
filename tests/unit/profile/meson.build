foreach name : ['profile', 'presentation', 'source']
  test(name, executable('test-' + name, name + '.c', dependencies: test_dep),
       suite: 'profile', kwargs: test_kwargs)
endforeach
