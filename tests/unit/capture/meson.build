foreach name : ['kernel', 'decisions', 'descriptors', 'pmu', 'usage']
  program = executable('test-capture-' + name, name + '.c', dependencies: [test_dep, record_dep])
  test('capture-' + name, program, suite: 'capture', kwargs: test_kwargs)
endforeach
