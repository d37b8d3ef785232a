suites += {
  # It needs neither GStreamer nor the training library, so it also builds for a bare GPU server.
  'engine': [
    files(
      'engine_test.cpp',
      'kernels_test.cpp',
      'networks_test.cpp',
    ),
    [],
  ],
  'library': [
    files(
      'detector_test.cpp',
      'events_test.cpp',
      'features_test.cpp',
      'members_test.cpp',
      'model_test.cpp',
      'writer_test.cpp',
    ),
    [training_dep],
  ],
}
