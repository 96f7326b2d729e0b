foreach name : ['scale', 'launching', 'hardware']
  test(name, executable('test-' + name, name + '.c', dependencies: live_dep), kwargs: live_beside_kwargs)
endforeach
