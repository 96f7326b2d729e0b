data_dir = get_option('datadir')

subdir('man')

install_data(
  'completion.bash',
  rename: 'weft',
  install_dir: data_dir / 'bash-completion/completions',
)

templates = {'app.weft.record.policy.in': 'polkit-1/actions'}
if get_option('gui')
  templates += {
    'app.weft.Viewer.desktop.in': 'applications',
    'app.weft.Viewer.metainfo.xml.in': 'metainfo',
  }
  install_data('mime.xml', rename: 'weft.xml', install_dir: data_dir / 'mime/packages')
  install_data('../gui/data/weft.svg', install_dir: data_dir / 'icons/hicolor/scalable/apps')
endif

foreach template, folder : templates
  configure_file(
    input: template,
    output: '@BASENAME@',
    configuration: {
      'bindir': get_option('prefix') / get_option('bindir'),
      'version': meson.project_version(),
      'date': release_date,
    },
    install_dir: data_dir / folder,
  )
endforeach

meson.add_install_script('../scripts/refresh-caches', get_option('prefix') / data_dir)
