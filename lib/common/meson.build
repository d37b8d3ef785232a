common_sources = files('files.cpp', 'names.cpp', 'svg.cpp')
common_deps = [dependency('nettle')]
