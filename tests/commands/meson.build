executable('test-camera', 'camera.c', dependencies: [rtsp_server_dep, dependency('gio-2.0', required: with_gstreamer)])

suites += {
  'commands': [
    files(
      'camera_test.cpp',
      'docs_test.cpp',
      'examples_test.cpp',
      'files_test.cpp',
      'microphone_test.cpp',
      'monitoring_test.cpp',
      'mqtt_test.cpp',
    ),
    [training_dep, elements_dep, rtsp_server_dep],
  ],
}
