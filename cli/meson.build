cli_sources = files('main.c', 'command.c')
foreach name : ['record', 'doctor', 'report', 'export', 'scope_options', 'view', 'scale', 'compare']
  if fs.exists(name + '.c')
    cli_sources += files(name + '.c')
  endif
endforeach
