suites += {
  'elements': [
    files(
      'endings_test.cpp',
      'glib_locks.cpp',
      'hosts_test.cpp',
      'rig.cpp',
      'settings_test.cpp',
      'signs_of_life.cpp',
      'time_test.cpp',
    ),
    [training_dep, elements_dep, harness_dep],
  ],
}
