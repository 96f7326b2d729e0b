manual_pages = []

# The pages are made from --help, so the programs must be able to run here.
if not meson.can_run_host_binaries()
  warning('There will be no manual pages, because the cross file has no exe_wrapper.')
  subdir_done()
endif

help_commands = {'weft': [weft]}
foreach name : ['record', 'report', 'query', 'scale', 'compare', 'what-if', 'export', 'doctor']
  help_commands += {'weft-' + name: [weft, name]}
endforeach
if get_option('gui')
  help_commands += {'weft-view': [weft_view]}
endif

awk = find_program('awk', native: true)
help_texts = {}
foreach page, command : help_commands
  help_texts += {
    page: custom_target(output: page + '.txt', command: [command, '--help'], capture: true),
  }
endforeach

foreach page, text : help_texts
  ending = fs.exists(page + '.man') ? page + '.man' : 'command.man'
  manual_pages += custom_target(
    input: ['from-help.awk', help_texts['weft'], text, ending],
    output: page + '.1',
    command: [
      awk,
      '-v', 'page=' + page,
      '-v', 'version=' + meson.project_version(),
      '-v', 'date=' + release_date,
      '-f', '@INPUT@',
    ],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endforeach
