sedlab = executable('sedlab',
  files('info.cpp', 'main.cpp', 'mix.cpp', 'pull.cpp', 'score.cpp', 'train.cpp', 'tune.cpp'),
  dependencies: [tools_dep, training_dep],
  install: true,
  install_rpath: tools_rpath,
)
