foreach name : ['events', 'totals', 'outputs']
  program = executable('test-system-' + name, name + '.c', 'machine.c', dependencies: export_fixtures_dep)
  test('system-' + name, program, suite: 'query', kwargs: test_kwargs)
endforeach
