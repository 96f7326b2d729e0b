# The programs that link with the library need the sanitizers that it was built with.
sanitizers = get_option('b_sanitize')
test(
  'install',
  find_program('run'),
  args: [
    meson.project_build_root(),
    get_option('prefix'),
    get_option('libdir'),
    get_option('gui').to_string(),
    sanitizers == 'none' ? '' : '-fsanitize=' + sanitizers,
    ' '.join(cc.cmd_array()),
    ' '.join(meson.get_compiler('cpp').cmd_array()),
  ],
  depends: [weft, libweft, manual_pages],
  suite: 'install',
  kwargs: long_test_kwargs,
)
