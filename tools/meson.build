tools_wanted = get_option('training').enabled() or get_option('gstreamer').enabled()
cli_dep = dependency('CLI11', required: tools_wanted, disabler: true)
curl_dep = dependency('libcurl', version: '>= 7.85', required: tools_wanted, disabler: true)

tools_dep = declare_dependency(
  link_with: static_library('tools', files('shared/download.cpp', 'shared/interrupts.cpp', 'shared/status_line.cpp'),
                            dependencies: [sedcore_inner_dep, curl_dep]),
  include_directories: '.',
  dependencies: [sedcore_inner_dep, cli_dep, json_dep],
)
tools_libdir = '$ORIGIN/..' / get_option('libdir')
# An empty entry would stand for the working directory.
tools_rpath = (tools_libdir + ':' + torch_rpath.replace('$ORIGIN', tools_libdir)).strip(':')

subdir('gst-sed')
subdir('sedlab')
