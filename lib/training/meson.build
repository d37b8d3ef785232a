soxr_dep = dependency('soxr', required: get_option('training'))
if not (sndfile_dep.found() and soxr_dep.found())
  training_dep = disabler()
  subdir_done()
endif

training_tensor_code = static_library('training_tensor_code',
  files(
    'learning/augment.cpp',
    'learning/batches.cpp',
    'mixing/effects.cpp',
    'evaluation.cpp',
    'learning/distillation.cpp',
    'learning/image_weights.cpp',
    'learning/learner.cpp',
    'learning/losses.cpp',
    'learning/optimiser.cpp',
    'learning/trainer.cpp',
    'learning/validation.cpp',
    'learning/worker.cpp',
    'learning/model_folder.cpp',
    'teaching/algebra.cpp',
    'teaching/negatives.cpp',
    'teaching/trunks.cpp',
  ),
  cpp_args: vectorise,
  cpp_pch: '../pch/tensor_pch.h',
  dependencies: [sedcore_inner_dep, torch_dep, hwy_dep],
)

training = static_library('sedtraining',
  files(
    'data/activity.cpp',
    'data/audio_file.cpp',
    'data/clip_library.cpp',
    'data/clip_list.cpp',
    'data/dataset.cpp',
    'data/layouts.cpp',
    'mixing/microphone.cpp',
    'mixing/mix_settings.cpp',
    'mixing/mixer.cpp',
    'mixing/placement.cpp',
    'mixing/synthesis.cpp',
    'recipe.cpp',
    'data/recordings.cpp',
    'data/survey.cpp',
    'teaching/cutting.cpp',
    'teaching/draft.cpp',
    'teaching/examples.cpp',
    'teaching/excerpt.cpp',
    'teaching/listener.cpp',
    'teaching/make_negatives.cpp',
    'teaching/prototypes.cpp',
    'teaching/taught_model.cpp',
    'teaching/teach_class.cpp',
    'teaching/teaching.cpp',
    'teaching/tunes.cpp',
    'teaching/verifier.cpp',
    'teaching/vetoes.cpp',
  ),
  cpp_args: vectorise,
  link_whole: [metrics, training_tensor_code],
  dependencies: [sedcore_inner_dep, audio_dep, sndfile_dep, soxr_dep],
)
training_dep = declare_dependency(
  link_with: training,
  dependencies: [sedcore_inner_dep, threads_dep, sndfile_dep, soxr_dep, torch_dep.partial_dependency(link_args: true, links: true)],
)
