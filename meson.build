project(
  'weft', 'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=c17', 'warning_level=1', 'buildtype=debugoptimized'],
)

release_date = '2026-12-25'

cc = meson.get_compiler('c')
fs = import('fs')
root_include = include_directories('.')

# The version macros hold the code to the oldest supported GLib, and keep newer ones quiet.
weft_args = [
  '-D_GNU_SOURCE',
  '-fvisibility=hidden',
  '-DWEFT_VERSION="@0@"'.format(meson.project_version()),
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
]
if get_option('strict')
  weft_args += cc.get_supported_arguments(
    '-Werror', '-Wextra', '-Wconversion', '-Wshadow', '-Wformat=2', '-Wundef', '-Wvla',
    '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wold-style-definition', '-Wwrite-strings',
    '-Wpointer-arith', '-Wimplicit-fallthrough', '-Wduplicated-cond', '-Wlogical-op',
    # In C every enumerator is an int. Newer clangs would hold them to the rules of C++20.
    '-Wno-enum-enum-conversion', '-Wno-enum-float-conversion', '-Wno-enum-compare-conditional',
  )
  # Records gain fields at their end, which are meant to be zero where they are left out.
  if cc.get_id() == 'clang'
    weft_args += '-Wno-missing-field-initializers'
  endif
endif
base_dep = declare_dependency(
  compile_args: weft_args,
  include_directories: root_include,
  dependencies: [
    dependency('gio-unix-2.0', version: '>= 2.74', include_type: 'system'),
    cc.find_library('m'),
  ],
)

json_dep = dependency('json-glib-1.0', version: '>= 1.6', include_type: 'system')
sqlite_dep = dependency('sqlite3', version: '>= 3.38', include_type: 'system')
traceevent_dep = dependency('libtraceevent', version: '>= 1.7', include_type: 'system')
zlib_dep = dependency('zlib')
zstd_dep = dependency('libzstd', version: '>= 1.4')

subdir('format')
subdir('symbols')
subdir('capture')
subdir('analysis')
subdir('library')
subdir('cli')

weft = executable(
  'weft',
  cli_sources,
  dependencies: [analysis_dep, record_dep],
  link_depends: jit_agents,
  install: true,
)

if get_option('gui')
  subdir('gui')
  weft_view = executable('weft-view', gui_main, dependencies: gui_dep, install: true)
endif

install_headers('include/weft.h', 'include/weft-analysis.h')
install_subdir('traces', install_dir: get_option('datadir') / 'weft', exclude_directories: ['source'])
# In a checkout, traces/source is a link to all the workloads.
install_data(
  'tests/workloads/scaling/common.h',
  'tests/workloads/scaling/demo.c',
  'tests/workloads/scaling/sharing/packet_stats.c',
  'tests/workloads/scaling/starved/billing.cpp',
  'tests/workloads/scaling/starved/log_search.c',
  install_dir: get_option('datadir') / 'weft/traces/source',
)
install_data('README.md', install_dir: get_option('datadir') / 'doc/weft')
install_subdir('docs', install_dir: get_option('datadir') / 'doc/weft')
subdir('data')

if get_option('tests')
  subdir('tests')
endif
