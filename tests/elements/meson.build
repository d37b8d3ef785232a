suites += {
  'elements': [
    files(
      'consumers_test.cpp',
      'endings_test.cpp',
      'glib_locks.cpp',
      'hosts_test.cpp',
      'models_test.cpp',
      'rig.cpp',
      'settings_test.cpp',
      'signs_of_life.cpp',
      'time_test.cpp',
    ),
    [training_dep, elements_dep, harness_dep],
  ],
}
