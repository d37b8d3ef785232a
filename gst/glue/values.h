#pragma once

// C++ values in and out of GValues. A list is a GstValueArray.

#include <gst/gst.h>

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "glue/handles.h"

namespace sed::gst {

/// A GValue of one type, unset when it goes.
class Value {
 public:
  explicit Value(GType type) { g_value_init(&value_, type); }
  Value(const Value&) = delete;
  Value& operator=(const Value&) = delete;
  ~Value() { g_value_unset(&value_); }

  GValue* get() { return &value_; }

 private:
  GValue value_ = G_VALUE_INIT;
};

template <typename T>
concept List = std::is_same_v<T, std::vector<typename T::value_type>>;

/// Each enum that is a property specialises this.
template <typename Enum>
GType enum_type();

/// The GType that holds a T, and the functions that set and get it.
template <typename T>
auto accessors() {
  if constexpr (std::is_same_v<T, bool>)
    return std::tuple(G_TYPE_BOOLEAN, g_value_set_boolean, g_value_get_boolean);
  else if constexpr (std::is_same_v<T, int>)
    return std::tuple(G_TYPE_INT, g_value_set_int, g_value_get_int);
  else if constexpr (std::is_same_v<T, guint64>)
    return std::tuple(G_TYPE_UINT64, g_value_set_uint64, g_value_get_uint64);
  else if constexpr (std::is_floating_point_v<T>)
    return std::tuple(G_TYPE_DOUBLE, g_value_set_double, g_value_get_double);
  else if constexpr (std::is_same_v<T, std::string>)
    return std::tuple(
        G_TYPE_STRING, [](GValue* to, const T& from) { g_value_set_string(to, from.c_str()); },
        [](const GValue* from) { return text_of(g_value_get_string(from)); });
  else if constexpr (List<T>)
    return std::tuple(GST_TYPE_ARRAY);
  else
    return std::tuple(
        enum_type<T>(), [](GValue* to, T from) { g_value_set_enum(to, static_cast<int>(from)); },
        g_value_get_enum);
}

template <typename T>
GType type_of() {
  return std::get<0>(accessors<T>());
}

template <typename T>
void store(const T& from, GValue* to) {
  if constexpr (List<T>) {
    for (const auto& item : from) {
      Value value(type_of<typename T::value_type>());
      store<typename T::value_type>(item, value.get());
      gst_value_array_append_value(to, value.get());
    }
  } else {
    std::get<1>(accessors<T>())(to, from);
  }
}

/// Nothing if the value is absent or of another type.
template <typename T>
std::optional<T> load(const GValue* from) {
  if (from == nullptr || !G_VALUE_HOLDS(from, type_of<T>())) return std::nullopt;
  if constexpr (List<T>) {
    T items;
    for (guint i = 0; i < gst_value_array_get_size(from); ++i) {
      const auto item = load<typename T::value_type>(gst_value_array_get_value(from, i));
      if (!item) return std::nullopt;
      items.push_back(*item);
    }
    return items;
  } else {
    return static_cast<T>(std::get<2>(accessors<T>())(from));
  }
}

template <typename T>
void set_field(GstStructure* structure, const char* name, const T& content) {
  Value value(type_of<T>());
  store(content, value.get());
  gst_structure_set_value(structure, name, value.get());
}

template <typename T>
std::optional<T> field(const GstStructure* structure, const char* name) {
  return load<T>(gst_structure_get_value(structure, name));
}

template <typename T>
void set_property(gpointer object, const char* name, const T& content) {
  Value value(type_of<T>());
  store(content, value.get());
  g_object_set_property(G_OBJECT(object), name, value.get());
}

}  // namespace sed::gst
