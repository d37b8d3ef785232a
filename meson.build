project('gst-sed', 'cpp', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.13',
  default_options: ['cpp_std=c++23', 'c_std=c23', 'warning_level=2', 'buildtype=release', 'optimization=2',
                    'b_ndebug=if-release'],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')
foreach compiler : [cpp, meson.get_compiler('c')]
  if compiler.get_id() != 'gcc' or compiler.version().version_compare('< 16')
    error('gst-sed needs GCC 16 or newer, but the compiler is @0@ @1@; name another in CC and CXX.'.format(
      compiler.get_id(), compiler.version()))
  endif
endforeach

# Each binary carries a private libstdc++, so that it loads on a system, or into a host, that has an older one.
# libgcc.a gives the arithmetic that an older libgcc_s lacks; the unwinder stays shared, so that exceptions
# cross between runtimes.
# The sanitizers need the shared one, whose allocations they intercept.
if get_option('static_libstdcxx') and get_option('b_sanitize') in ['none', '']
  add_project_link_arguments('-static-libstdc++', '-l:libgcc.a', '-Wl,--exclude-libs,libstdc++.a',
                             '-Wl,--version-script,' + meson.project_source_root() / 'lib/private-runtime.map',
                             language: 'cpp')
endif

# Designated initialisers leave out the fields that keep their defaults.
add_project_arguments('-Wno-missing-field-initializers', language: ['c', 'cpp'])

models_dir = get_option('datadir') / 'gst-sed' / 'models'

subdir('lib')
subdir('gst')
subdir('tools')
if get_option('examples').allowed()
  subdir('examples')
endif
if get_option('tests').allowed()
  subdir('tests')
endif

install_subdir('models', install_dir: fs.parent(models_dir))

alias_target('generated', tflite_header)
alias_target('detector', [gst_sed, cuda_module])
alias_target('product', [gst_sed, plugin, sedlab, cuda_module])
