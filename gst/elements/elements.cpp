#include "elements/elements.h"

#include <array>

#include "consumers/tagger.h"
#include "glue/log.h"

GST_DEBUG_CATEGORY(sed_melspec_debug);
GST_DEBUG_CATEGORY(sed_ensemble_debug);
GST_DEBUG_CATEGORY(sed_medianfilter_debug);
GST_DEBUG_CATEGORY(sed_eventsink_debug);
GST_DEBUG_CATEGORY(sed_bin_debug);

namespace sed::gst {

gboolean register_elements(GstPlugin* plugin) {
  GST_DEBUG_CATEGORY_INIT(sed_melspec_debug, "sedmelspec", 0, "Log-mel spectrogram");
  GST_DEBUG_CATEGORY_INIT(sed_ensemble_debug, "sedensemble", 0, "Sound event ensemble");
  GST_DEBUG_CATEGORY_INIT(sed_medianfilter_debug, "sedmedianfilter", 0, "Score median filter");
  GST_DEBUG_CATEGORY_INIT(sed_eventsink_debug, "sedeventsink", 0, "Sound event sink");
  GST_DEBUG_CATEGORY_INIT(sed_bin_debug, "sedbin", 0, "Sound event detector");
  for (const char* name : {kLevelsMeta, kEventsMeta}) {
    // Without tags, converters and encoders copy it.
    std::array<const char*, 1> tags{};
    if (gst_meta_get_info(name) == nullptr)
      gst_meta_register_custom(name, tags.data(), nullptr, nullptr, nullptr);
  }
  gboolean registered = TRUE;
  for (const ElementKind* kind : {&kMelSpec, &kSedEnsemble, &kMedianFilter, &kEventSink, &kSedBin}) {
    registered &= gst_element_register(plugin, kind->name, GST_RANK_NONE, kind->type());
  }
  return registered;
}

}  // namespace sed::gst
