audio_wanted = get_option('training').enabled() or get_option('gstreamer').enabled()
sndfile_dep = dependency('sndfile', required: audio_wanted)
decoders_dep = dependency('gstreamer-1.0', version: '>= 1.22', required: get_option('gstreamer'), include_type: 'system')
if not sndfile_dep.found()
  audio_dep = disabler()
  subdir_done()
endif

audio_sources = files('find.cpp', 'reader.cpp', 'riff.cpp', 'sndfile_reader.cpp')
if decoders_dep.found()
  audio_sources += files('gstreamer_reader.cpp', 'track_chooser.cpp')
endif
audio_dep = declare_dependency(
  link_with: static_library('audio', audio_sources,
    cpp_args: '-DSED_HAS_GSTREAMER=@0@'.format(decoders_dep.found()),
    dependencies: [sedcore_inner_dep, sndfile_dep, decoders_dep],
  ),
)
