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
                 meson.project_build_root() / 'examples', meson.current_build_dir())
test_env.prepend('GST_PLUGIN_PATH', meson.project_build_root() / 'gst')
test_env.prepend('PKG_CONFIG_PATH', meson.project_build_root() / 'meson-uninstalled')
test_env.prepend('LD_LIBRARY_PATH', meson.project_build_root() / 'lib')
test_env.set('GST_REGISTRY', meson.project_build_root() / 'registry.bin')
test_env.append('SED_MODEL_PATH', meson.project_source_root() / 'models')

with_gstreamer = get_option('tests').enabled() and get_option('gstreamer').enabled()
harness_dep = dependency('gstreamer-check-1.0', required: with_gstreamer, disabler: true, include_type: 'system')
rtsp_server_dep = dependency('gstreamer-rtsp-server-1.0', required: with_gstreamer, disabler: true, include_type: 'system')
executable('test-camera', 'commands/camera.c', dependencies: rtsp_server_dep)

suites = {
  # It needs neither GStreamer nor the training library, so it also builds on a bare GPU server.
  'engine': [['core/engine_test.cpp', 'core/networks_test.cpp'], []],
  'library': [
    ['core/detector_test.cpp', 'core/events_test.cpp', 'core/features_test.cpp', 'core/model_test.cpp', 'core/writer_test.cpp'],
    training_dep,
  ],
  'elements': [
    [
      'elements/endings_test.cpp', 'elements/glib_locks.cpp', 'elements/hosts_test.cpp', 'elements/rig.cpp',
      'elements/settings_test.cpp', 'elements/time_test.cpp',
    ],
    [training_dep, elements_dep, harness_dep],
  ],
  'lab': [
    ['lab/download_test.cpp', 'lab/metrics_test.cpp', 'lab/mixing_test.cpp', 'lab/regimes_test.cpp', 'lab/sedlab_test.cpp'],
    [training_dep, gst_deps],
  ],
  'commands': [['commands/camera_test.cpp', 'commands/docs_test.cpp', 'commands/examples_test.cpp', 'commands/files_test.cpp', 'commands/microphone_test.cpp'], [training_dep, elements_dep, rtsp_server_dep]],
}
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
