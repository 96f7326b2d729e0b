cli_sources = files('main.c', 'command.c', 'comparison.c', 'launcher.c', 'sudo.c', 'sweep.c')
foreach name : ['record', 'doctor', 'report', 'export', 'scope_options', 'view', 'scale', 'compare']
  if fs.exists(name + '.c')
    cli_sources += files(name + '.c')
  endif
endforeach
