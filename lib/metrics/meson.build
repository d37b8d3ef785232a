metrics = static_library('metrics',
  files('annotations.cpp', 'f1.cpp', 'psds.cpp', 'report.cpp', 'sheet.cpp', 'tuning.cpp'),
  cpp_args: '-fno-math-errno',
  dependencies: sedcore_inner_dep.partial_dependency(compile_args: true, includes: true),
)
