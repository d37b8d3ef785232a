suites += {
  'lab': [
    files(
      'download_test.cpp',
      'metrics_test.cpp',
      'mixing_test.cpp',
      'regimes_test.cpp',
      'sedlab_test.cpp',
      'setup_test.cpp',
      'teaching_test.cpp',
    ),
    [training_dep, gst_deps],
  ],
}
