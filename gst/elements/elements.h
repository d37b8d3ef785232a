#pragma once

#include <gst/gst.h>

#include <vector>

namespace sed::gst {

struct ElementKind {
  const char* name;
  GType (*type)();
  /// New copies of its own properties' descriptions, for sedbin to offer them too.
  std::vector<GParamSpec*> (*describe_properties)();
};

extern const ElementKind kMelSpec, kSedEnsemble, kMedianFilter, kEventSink, kSedBin;

gboolean register_elements(GstPlugin* plugin);

}  // namespace sed::gst
