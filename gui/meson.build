# The version macros hold the code to the oldest supported GTK and libadwaita, and keep newer ones
# quiet.
toolkit_dep = declare_dependency(
  compile_args: [
    '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8',
    '-DGDK_VERSION_MAX_ALLOWED=GDK_VERSION_4_8',
    '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2',
    '-DADW_VERSION_MAX_ALLOWED=ADW_VERSION_1_2',
    '-DWEFT_DATA_DIR="@0@"'.format(get_option('prefix') / get_option('datadir') / 'weft'),
  ],
  dependencies: [
    dependency('gtk4', version: '>= 4.8', include_type: 'system'),
    dependency('libadwaita-1', version: '>= 1.2', include_type: 'system'),
    dependency('cairo-svg', include_type: 'system'),
  ],
)

gui_sources = []
foreach part : ['state', 'widgets', 'timeline', 'panels', 'app']
  subdir(part)
endforeach

# Generated code is not held to the project's warnings.
resources = static_library(
  'weft-resources',
  import('gnome').compile_resources('resources', 'data/resources.xml', source_dir: 'data'),
  c_args: '-w',
  dependencies: dependency('gio-2.0'),
)

gui_dep = declare_dependency(
  link_with: static_library('weft-gui', gui_sources, dependencies: [analysis_dep, toolkit_dep]),
  link_whole: resources,
  dependencies: [analysis_dep, toolkit_dep],
)
gui_main = files('app/main.c')
