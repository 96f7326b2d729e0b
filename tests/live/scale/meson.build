# The test of counters samples every page fault, of which the tests beside it would make too many.
foreach name, kwargs : {
  'scale': live_beside_kwargs,
  'launching': live_beside_kwargs,
  'hardware': live_alone_kwargs,
}
  program = executable('test-' + name, name + '.c', dependencies: live_dep)
  test('live-' + name, program, kwargs: kwargs)
endforeach
