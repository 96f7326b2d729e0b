analysis_sources += files('chart.c', 'html.c', 'picture_data.c', 'source_lines.c', 'study.c')

# Generated code is not held to the project's warnings.
page_resources = static_library(
  'weft-page',
  import('gnome').compile_resources('resources', 'resources.xml', c_name: 'weft_page'),
  c_args: '-w',
  dependencies: dependency('gio-2.0'),
)
analysis_deps += declare_dependency(link_with: page_resources)
