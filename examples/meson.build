executable('example-library', 'library.cpp', dependencies: sedcore_dep)
executable('example-bus', 'bus.c', dependencies: gst_deps[0])
executable('example-record', 'record.c', dependencies: gst_deps[0])
