#pragma once

#include <gst/gst.h>

#include <memory>
#include <vector>

namespace sed::gst {

class Consumer;

struct ElementKind {
  const char* name;
  GType (*type)();
  /// New copies of its own properties' descriptions, for sedbin to offer them too.
  std::vector<GParamSpec*> (*describe_properties)();
};

extern const ElementKind kMelSpec, kSedEnsemble, kMedianFilter, kEventSink, kSedBin;

/// Gives an eventsink more consumers, for its next start. An `eager` one does not preroll, and takes scores
/// while paused.
void add_consumers(GstElement* sink, std::vector<std::shared_ptr<Consumer>> consumers, bool eager);

/// Declares the action signal `reload`, which returns whether it worked.
inline void add_reload_signal(gpointer element_class, gboolean (*handler)(GstElement*)) {
  g_signal_new_class_handler("reload", G_TYPE_FROM_CLASS(element_class),
                             static_cast<GSignalFlags>(G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION),
                             G_CALLBACK(handler), nullptr, nullptr, nullptr, G_TYPE_BOOLEAN, 0);
}

gboolean register_elements(GstPlugin* plugin);

}  // namespace sed::gst
