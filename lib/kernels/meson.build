# Vectors of a size unknown at compile time cannot form the arrays that hold a tile's sums.
kernels = static_library('kernels',
  files(
    'convolve.cpp', 'fourier_plan.cpp', 'log_mel.cpp', 'packed_matrix.cpp',
    'run_gru.cpp', 'winograd.cpp',
  ),
  cpp_args: [
    '-DHWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)',
    '-DHWY_WANT_AVX3_DL',
    '-fno-math-errno',
  ],
  include_directories: private_include,
  dependencies: hwy_dep,
)
