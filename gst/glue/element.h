#pragma once

// Joins a C++ class to a GObject type: the instance holds one pointer to it, and no exception crosses into C.

#include <gst/gst.h>

#include <string>
#include <vector>

#include "glue/errors.h"
#include "glue/handles.h"

namespace sed::gst {

/// What gst-inspect-1.0 says of an element.
struct ElementDetails {
  const char *type_name, *title, *classification, *description;
  const char *sink_caps, *source_caps = nullptr;
};

void describe(GstElementClass* element_class, const ElementDetails& details);

/// `Impl` has a constructor from GstElement*, `kDetails`, the members of Configurable,
/// `change_state(transition, parent)`, which calls `parent()` once, and may have `init_class(ParentClass*)`.
template <typename Impl, typename Parent = GstElement, typename ParentClass = GstElementClass,
          GType (*kParentType)() = gst_element_get_type>
class ElementType {
 public:
  static GType get() {
    const auto init_instance = +[](GTypeInstance* instance, gpointer /*klass*/) {
      reinterpret_cast<Instance*>(instance)->impl = new Impl(reinterpret_cast<GstElement*>(instance));
    };
    static const GType kType = g_type_register_static_simple(
        kParentType(), unused_type_name(Impl::kDetails.type_name).c_str(), sizeof(ParentClass), init_class,
        sizeof(Instance), init_instance, GTypeFlags{});
    return kType;
  }

  static Impl& of(gpointer object) { return *static_cast<Instance*>(object)->impl; }
  static ParentClass* parent_class() { return parent_class_; }

 private:
  struct Instance {
    Parent parent;
    Impl* impl;
  };

  static void init_class(gpointer klass, gpointer /*data*/) {
    parent_class_ = static_cast<ParentClass*>(g_type_class_peek_parent(klass));
    GObjectClass* object_class = G_OBJECT_CLASS(klass);
    object_class->finalize = [](GObject* object) {
      delete &of(object);
      G_OBJECT_CLASS(parent_class_)->finalize(object);
    };
    object_class->get_property = [](GObject* object, guint id, GValue* value, GParamSpec* /*spec*/) {
      of(object).get_property(id - 1, value);
    };
    object_class->set_property = [](GObject* object, guint id, const GValue* value, GParamSpec* /*spec*/) {
      of(object).set_property(id - 1, value);
    };
    for (guint id = 1; GParamSpec* spec : Impl::describe_properties())
      g_object_class_install_property(object_class, id++, spec);

    GST_ELEMENT_CLASS(klass)->change_state = [](GstElement* element, GstStateChange transition) {
      const auto parent = [=] { return GST_ELEMENT_CLASS(parent_class_)->change_state(element, transition); };
      return guarded(element, GST_STATE_CHANGE_FAILURE,
                     [&] { return of(element).change_state(transition, parent); });
    };
    describe(GST_ELEMENT_CLASS(klass), Impl::kDetails);
    if constexpr (requires { &Impl::init_class; }) Impl::init_class(static_cast<ParentClass*>(klass));
  }

  static inline ParentClass* parent_class_ = nullptr;
};

}  // namespace sed::gst
