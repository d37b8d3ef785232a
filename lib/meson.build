torch_root = get_option('libtorch')
torch_dirs = torch_root == '' ? [] : [torch_root / 'lib']
# From the folder of libsedcore, to where LibTorch is once installed.
torch_rpath = get_option('bundle_libtorch') ? '$ORIGIN/gst-sed' : ':'.join(torch_dirs)
if get_option('bundle_libtorch')
  meson.add_install_script('../scripts/bundle-libtorch.sh', torch_root, get_option('libdir') / 'gst-sed')
endif
# LibTorch exports pieces of another libstdc++. The private one must be searched before it, or a stream is begun by
# one and destroyed by the other.
own_runtime = []
if get_option('static_libstdcxx') and get_option('b_sanitize') in ['none', '']
  own_runtime = cpp.find_library('stdc++', static: true)
endif
torch_dep = declare_dependency(
  # After the system's headers, since LibTorch brings its own copies of other libraries'.
  compile_args: torch_root == '' ? [] : ['-idirafter' + torch_root / 'include'],
  dependencies: [own_runtime, cpp.find_library('torch_cpu', dirs: torch_dirs), cpp.find_library('c10', dirs: torch_dirs)],
)
json_dep = dependency('nlohmann_json')
hwy_dep = dependency('libhwy')
threads_dep = dependency('threads')

up_from_libdir = []
foreach _ : get_option('libdir').split('/')
  up_from_libdir += '..'
endforeach
config = configuration_data()
config.set_quoted('SED_VERSION', meson.project_version())
config.set_quoted('SED_MODELS_FROM_LIBDIR', '/'.join(up_from_libdir) / models_dir)
configure_file(output: 'config.h', configuration: config)

public_include = include_directories('include')
private_include = include_directories('.')

tflite_header = custom_target(
  input: 'model/tflite.fbs',
  output: 'tflite_generated.h',
  command: [find_program('flatc'), '--cpp', '--no-warnings', '-o', '@OUTDIR@', '@INPUT@'],
)

# At -O2, GCC leaves the front end's loops scalar.
vectorise = cpp.get_supported_arguments('-fno-math-errno', '-fvect-cost-model=dynamic')

subdir('common')
subdir('kernels')
subdir('nets')

# The sources that include LibTorch share a precompiled header.
tensor_code = static_library('tensor_code',
  files(
    'common/thread_limit.cpp',
    'engine/device.cpp',
    'engine/engine.cpp',
    'engine/graphs.cpp',
    'engine/loaded_model.cpp',
    'engine/network_member.cpp',
    'engine/trunk_cache.cpp',
  ),
  layer_sources,
  cpp_pch: 'pch/tensor_pch.h',
  cpp_args: vectorise,
  include_directories: public_include,
  dependencies: [torch_dep, hwy_dep],
)

# The part of libsedcore that scoring needs. It needs no LibTorch.
base = static_library('base',
  common_sources,
  files('events/median_filter.cpp'),
  cpp_args: vectorise,
  include_directories: public_include,
  dependencies: [common_deps, dependency('libutf8proc')],
)

sedcore = library('sedcore',
  files(
    'common/exit_gate.cpp',
    'common/table.cpp',
    'engine/batcher.cpp',
    'engine/combine.cpp',
    'engine/detector.cpp',
    'engine/embeddings.cpp',
    'engine/ensemble.cpp',
    'engine/head_member.cpp',
    'engine/linear.cpp',
    'engine/lull.cpp',
    'engine/pattern_member.cpp',
    'engine/patterns.cpp',
    'engine/sliding_window.cpp',
    'events/event_tracker.cpp',
    'events/event_writer.cpp',
    'events/formats.cpp',
    'features/filter_bank.cpp',
    'features/mel_spectrogram.cpp',
    'model/locate.cpp',
    'model/manifest.cpp',
    'model/matrix.cpp',
    'model/safetensors.cpp',
    'model/tflite.cpp',
  ),
  architecture_sources,
  tflite_header,
  cpp_args: vectorise,
  include_directories: public_include,
  link_whole: [base, kernels, tensor_code],
  dependencies: [
    torch_dep, json_dep, hwy_dep, threads_dep,
    dependency('dl'), dependency('flatbuffers').partial_dependency(compile_args: true), dependency('minizip'),
    # Header-only, since its library would hand streams to another C++ runtime.
    dependency('tomlplusplus').partial_dependency(includes: true),
  ],
  version: meson.project_version(),
  install: true,
  install_rpath: torch_rpath,
)
sedcore_dep = declare_dependency(link_with: sedcore, include_directories: public_include)
# For the project's own tools and tests, which also see the library's inner headers.
sedcore_inner_dep = declare_dependency(include_directories: private_include, dependencies: [sedcore_dep])

install_subdir('include/sed', install_dir: get_option('includedir'))
import('pkgconfig').generate(name: 'sedcore', description: 'Streaming sound event detection',
                             libraries: ['-L${libdir}', '-lsedcore'], extra_cflags: '-I${headers}',
                             variables: {'headers': '${includedir}'},
                             uninstalled_variables: {'headers': '${srcdir}/lib/include'})

torch_cuda = cpp.find_library('torch_cuda', dirs: torch_dirs, required: get_option('cuda'))
# CUDA's headers and runtime, from NVIDIA's wheels beside LibTorch's or else from the toolkit.
cuda_wheels = torch_root / '../nvidia/cu13'
if torch_root != '' and fs.exists(cuda_wheels / 'include/crt/host_config.h')
  cuda_dep = declare_dependency(compile_args: '-idirafter' + cuda_wheels / 'include',
                                link_args: ['-L' + cuda_wheels / 'lib', '-l:libcudart.so.13'])
else
  cuda_dep = dependency('cuda', modules: 'cudart', static: false, required: get_option('cuda'), include_type: 'system')
endif
cuda_module = []
if torch_cuda.found() and cuda_dep.found()
  cuda_module = shared_library('sedcuda', 'engine/cuda_module.cpp',
    dependencies: [torch_dep, torch_cuda, cpp.find_library('c10_cuda', dirs: torch_dirs), cuda_dep],
    install: true,
    install_rpath: torch_rpath,
  )
endif

subdir('audio')
subdir('metrics')
subdir('training')
