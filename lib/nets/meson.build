layer_sources = files(
  'branches.cpp',
  'classifier.cpp',
  'convolution.cpp',
  'floats.cpp',
  'framewise.cpp',
  'gru.cpp',
  'network.cpp',
  'patches.cpp',
  'pooling.cpp',
  'sliding_layer.cpp',
  'stream_state.cpp',
  'transformer.cpp',
  'weights.cpp',
)

architecture_sources = files(
  'architectures/architectures.cpp',
  'architectures/cdur.cpp',
  'architectures/crnn.cpp',
  'architectures/mobile.cpp',
  'architectures/rcrnn.cpp',
  'architectures/stream_crnn.cpp',
  'architectures/vit.cpp',
  'architectures/whisper.cpp',
  'architectures/yamnet.cpp',
)
