project('gst-sed', 'cpp', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['cpp_std=c++20', 'c_std=c11', 'warning_level=2', 'buildtype=release', 'optimization=2'],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')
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
