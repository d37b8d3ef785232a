gtest_dep = dependency('gmock', required: get_option('tests'), disabler: true)
benchmark_dep = dependency('benchmark', required: get_option('tests'), disabler: true)

support = static_library('test_support',
  files('support/files.cpp', 'support/models.cpp', 'support/seeded.cpp', 'support/shell.cpp'),
  cpp_args: '-DSED_SOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  dependencies: [sedcore_inner_dep, torch_dep, gtest_dep, json_dep],
  override_options: 'optimization=1',
)
support_dep = declare_dependency(
  link_with: support,
  include_directories: '.',
  dependencies: [sedcore_inner_dep, torch_dep, gtest_dep, json_dep, hwy_dep, threads_dep],
)

test_env = environment()
test_env.prepend('PATH', meson.project_build_root() / 'tools/gst-sed', meson.project_build_root() / 'tools/sedlab',
                 meson.project_build_root() / 'examples', meson.current_build_dir(),
                 meson.current_build_dir() / 'commands')
test_env.prepend('GST_PLUGIN_PATH', meson.project_build_root() / 'gst')
test_env.prepend('PKG_CONFIG_PATH', meson.project_build_root() / 'meson-uninstalled')
test_env.prepend('LD_LIBRARY_PATH', meson.project_build_root() / 'lib')
test_env.set('GST_REGISTRY', meson.project_build_root() / 'registry.bin')
test_env.append('SED_MODEL_PATH', meson.project_source_root() / 'models')

with_gstreamer = get_option('tests').enabled() and get_option('gstreamer').enabled()
harness_dep = dependency('gstreamer-check-1.0', required: with_gstreamer, disabler: true, include_type: 'system')
rtsp_server_dep = dependency('gstreamer-rtsp-server-1.0', required: with_gstreamer, disabler: true, include_type: 'system')

# Each folder adds its suites, as name: [sources, dependencies].
suites = {}
foreach folder : ['core', 'elements', 'lab', 'commands']
  subdir(folder)
endforeach
programs = {}
foreach name, suite : suites
  program = executable(name + '-tests', 'support/main.cpp', suite[0],
    dependencies: [support_dep, suite[1]],
    override_options: 'optimization=0',
  )
  programs += {name: program}
  test(name, program, env: test_env, timeout: 1500)
endforeach
alias_target('sanitized', [plugin, programs['library'], programs['elements']])

executable('engine-bench', 'benchmarks/engine_bench.cpp', dependencies: [support_dep, benchmark_dep])
