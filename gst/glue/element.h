#pragma once

// Joins a C++ class to a GObject type: the instance holds one pointer to it, and no exception crosses into C.

#include <gst/gst.h>

#include <string>
#include <vector>

#include "glue/errors.h"
#include "glue/handles.h"

namespace sed::gst {

void add_pad_template(GstElementClass* element_class, const char* name, GstPadDirection direction,
                      const char* caps);

/// `Impl` has a constructor from GstElement*, the members of Configurable, `init_class(ParentClass*)`, and
/// `change_state(transition, parent)`, which calls `parent()` once.
template <typename Impl, typename Parent, typename ParentClass>
class ElementType {
 public:
  static GType define(GType parent_type, const char* name) {
    const auto init_instance = +[](GTypeInstance* instance, gpointer /*klass*/) {
      reinterpret_cast<Instance*>(instance)->impl = new Impl(reinterpret_cast<GstElement*>(instance));
    };
    return g_type_register_static_simple(parent_type, unused_type_name(name).c_str(), sizeof(ParentClass),
                                         init_class, sizeof(Instance), init_instance, GTypeFlags{});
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
    Impl::init_class(static_cast<ParentClass*>(klass));
  }

  static inline ParentClass* parent_class_ = nullptr;
};

}  // namespace sed::gst
