foreach name : ['columns', 'event_list']
  program = executable('test-' + name.replace('_', '-'), name + '.c', 'fixtures.c', dependencies: test_dep)
  test(name.replace('_', '-'), program, suite: 'unit', kwargs: test_kwargs)
endforeach

if get_option('gui')
  driver_deps = [test_dep, gui_dep, dependency('gtk4-x11', include_type: 'system')]
  driver = static_library('test-driver', 'driver.c', dependencies: driver_deps)
  test('band', executable('test-band', 'band.c', dependencies: driver_deps), suite: 'unit', kwargs: test_kwargs)
  foreach name : ['window', 'dialogs', 'keeping', 'lanes', 'workbench']
    test(
      name,
      executable('test-' + name, name + '.c', 'fixtures.c', link_with: driver, dependencies: [driver_deps, live_dep]),
      depends: [weft, weft_view],
      suite: 'gui',
      kwargs: long_test_kwargs,
    )
  endforeach
  test(
    'panels',
    executable('test-panels', 'panels.c', 'panels_source.c', 'fixtures.c', link_with: driver,
               dependencies: [driver_deps, bench_dep]),
    depends: unwind_fixtures,
    suite: 'gui',
    kwargs: long_test_kwargs,
  )
  executable('frame-time', 'frame_time.c', link_with: driver, dependencies: driver_deps)
endif
