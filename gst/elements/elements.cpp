#include "elements/elements.h"

#include "glue/element.h"

GST_DEBUG_CATEGORY(sed_debug);

namespace sed::gst {

gboolean register_elements(GstPlugin* plugin) {
  GST_DEBUG_CATEGORY_INIT(sed_debug, "sed", 0, "Sound event detection");
  gboolean registered = TRUE;
  for (const ElementKind* kind : {&kMelSpec, &kSedEnsemble, &kMedianFilter, &kEventSink, &kSedBin}) {
    registered &= gst_element_register(plugin, kind->name, GST_RANK_NONE, kind->type());
  }
  return registered;
}

}  // namespace sed::gst
