format_dep = base_dep
unwind_dep = base_dep
record_dep = base_dep
foreach part : ['format', 'unwind', 'kernel', 'record']
  if fs.exists(part / 'meson.build')
    subdir(part)
  endif
endforeach
