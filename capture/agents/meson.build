# These are loaded into the user's programs, which have no sanitizer's runtime.
jit_agents = [
  shared_module(
    'weft-jvm',
    'hotspot.c', 'jvm.c',
    c_args: weft_args,
    include_directories: root_include,
    dependencies: [dependency('dl'), dependency('threads')],
    override_options: ['b_sanitize=none', 'b_coverage=false'],
    install: true,
    install_dir: agent_folder,
  ),
  fs.copyfile('weft-node.cjs', install: true, install_dir: agent_folder),
]
