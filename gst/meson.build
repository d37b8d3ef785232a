gst_deps = []
foreach name : ['gstreamer-1.0', 'gstreamer-base-1.0', 'gstreamer-audio-1.0']
  gst_deps += dependency(name, version: '>= 1.22', required: get_option('gstreamer'), disabler: true, include_type: 'system')
endforeach

# gst-sed links the elements too, so that it runs wherever it is installed.
elements = static_library('elements',
  files(
    'consumers/clip_cutter.cpp',
    'consumers/clip_file.cpp',
    'consumers/clip_writer.cpp',
    'consumers/event_log.cpp',
    'consumers/tagger.cpp',
    'consumers/tape.cpp',
    'elements/elements.cpp',
    'elements/eventsink.cpp',
    'elements/medianfilter.cpp',
    'elements/melspec.cpp',
    'elements/sedbin.cpp',
    'elements/sedensemble.cpp',
    'glue/element.cpp',
    'glue/errors.cpp',
    'glue/filter.cpp',
    'glue/timer.cpp',
    'glue/worker.cpp',
    'stream/advice.cpp',
    'stream/announcer.cpp',
    'stream/backlog.cpp',
    'stream/boundary.cpp',
    'stream/formats.cpp',
    'stream/messages.cpp',
    'stream/overload.cpp',
    'stream/pace.cpp',
    'stream/queries.cpp',
    'stream/scorer.cpp',
    'stream/sink_settings.cpp',
  ),
  dependencies: [sedcore_inner_dep, gst_deps, dependency('flac', required: get_option('gstreamer'), disabler: true)],
  gnu_symbol_visibility: 'hidden',
)
elements_dep = declare_dependency(link_with: elements, include_directories: '.', dependencies: [sedcore_dep, gst_deps, threads_dep])

plugin = shared_module('gstsed', 'plugin.cpp',
  include_directories: private_include,
  dependencies: elements_dep,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: '$ORIGIN/..',
)
