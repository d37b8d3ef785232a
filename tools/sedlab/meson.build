sedlab_module = shared_library('sedlab',
  files('info.cpp', 'mix.cpp', 'module.cpp', 'pull.cpp', 'score_model.cpp', 'teach.cpp', 'train.cpp', 'tune.cpp'),
  dependencies: [tools_dep, training_dep],
  install: true,
  install_rpath: ('$ORIGIN:' + torch_rpath).strip(':'),
)

sedlab = executable('sedlab',
  files('main.cpp', 'open_module.cpp', 'score.cpp'),
  link_with: [metrics, base],
  link_depends: sedlab_module,  # also disables the program when the module is
  dependencies: [tools_dep.partial_dependency(compile_args: true, includes: true), dependency('dl')],
  build_rpath: '$ORIGIN',
  install: true,
  install_rpath: tools_rpath,
)
