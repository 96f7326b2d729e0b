# The fixtures are built by named compilers, with no sanitizers, whatever builds the rest.
optimised = ['-O2', '-g', '-Wl,--build-id']
freestanding = ['-shared', '-nostdlib', '-fuse-ld=lld', '-Wl,--build-id']
like_go = ['-static-pie', '-nostdlib', '-fuse-ld=lld', '-Wl,--build-id']
unwind_fixtures = []
foreach name, recipe : {
  'subject-gcc': ['subject.c', 'gcc', optimised, '-Wl,-z,lazy'],
  'subject-clang': ['subject.c', 'clang', optimised, '-fuse-ld=lld', '-Wl,-z,now'],
  'subject-static': ['subject.c', 'gcc', optimised, '-static'],
  'subject-debug-frame': [
    'subject.c', 'gcc', optimised, '-no-pie', '-fno-asynchronous-unwind-tables', '-Wl,-z,now',
  ],
  'scopes.so': ['scopes.cpp', 'g++', optimised, '-shared', '-fPIC'],
  'x86_64.so': ['x86_64.S', 'clang', freestanding, '--target=x86_64-linux-gnu'],
  'go-1.18': ['go.S', 'clang', like_go, '--target=x86_64-linux-gnu', '-DOLD'],
  'go-1.20': ['go.S', 'clang', like_go, '--target=x86_64-linux-gnu'],
  'go-arm64': ['go.S', 'clang', like_go, '--target=aarch64-linux-gnu'],
  'arm64.so': ['arm64.S', 'clang', freestanding, '--target=aarch64-linux-gnu'],
}
  arguments = []
  foreach index : range(1, recipe.length())
    arguments += recipe[index]
  endforeach
  unwind_fixtures += custom_target(
    name,
    input: 'fixtures' / recipe[0],
    output: name,
    command: [arguments, '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach

bench_dep = declare_dependency(
  link_with: static_library('unwind-bench', 'bench.c', dependencies: test_dep),
  dependencies: test_dep,
)
foreach name : ['code', 'disassembly', 'downloads', 'go', 'jit', 'kernel-cache', 'python', 'spaces', 'stepping', 'symbols', 'thread-stack']
  test(
    'symbols-' + name,
    executable('test-' + name, 'test_' + name.underscorify() + '.c', dependencies: bench_dep),
    depends: unwind_fixtures,
    suite: 'unit',
    kwargs: test_kwargs,
  )
endforeach
