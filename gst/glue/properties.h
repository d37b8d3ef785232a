#pragma once

#include <functional>
#include <mutex>

#include "glue/values.h"

namespace sed::gst {

/// When a property's new value takes effect.
enum class Mutable { ready = GST_PARAM_MUTABLE_READY, playing = GST_PARAM_MUTABLE_PLAYING };

/// A GObject property that is a member of an element's Settings, whose initialiser is its default.
template <typename Settings>
struct Property {
  template <typename T>
  Property(const char* name, T Settings::* member, Mutable when, const char* blurb, double least = 0,
           double most = 0)
      : describe([=] {
          const auto flags =
              static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | static_cast<int>(when));
          return specify(name, blurb, Settings().*member, least, most, flags);
        }),
        get([=](const Settings& settings, GValue* value) { store(settings.*member, value); }),
        set([=](Settings& settings, const GValue* value) {
          settings.*member = load<T>(value).value_or(T());
        }) {}

  std::function<GParamSpec*()> describe;
  std::function<void(const Settings&, GValue*)> get;
  std::function<void(Settings&, const GValue*)> set;

 private:
  template <typename T>
  static GParamSpec* specify(const char* name, const char* blurb, const T& initial, double least, double most,
                             GParamFlags flags) {
    if constexpr (std::is_same_v<T, bool>) {
      return g_param_spec_boolean(name, name, blurb, initial, flags);
    } else if constexpr (std::is_same_v<T, int>) {
      return g_param_spec_int(name, name, blurb, static_cast<int>(least), static_cast<int>(most), initial,
                              flags);
    } else if constexpr (std::is_same_v<T, guint64>) {
      return g_param_spec_uint64(name, name, blurb, 0, G_MAXUINT64, initial, flags);
    } else if constexpr (std::is_same_v<T, double>) {
      return g_param_spec_double(name, name, blurb, least, most, initial, flags);
    } else if constexpr (std::is_same_v<T, std::string>) {
      return g_param_spec_string(name, name, blurb, initial.c_str(), flags);
    } else if constexpr (std::is_enum_v<T>) {
      return g_param_spec_enum(name, name, blurb, type_of<T>(), static_cast<int>(initial), flags);
    } else {
      return gst_param_spec_array(name, name, blurb,
                                  g_param_spec_string("item", "item", "One item", "", flags), flags);
    }
  }
};

/// The settings of an element, which any thread may read or change. `Settings::properties()` lists them.
template <typename Settings>
class Configurable {
 public:
  virtual ~Configurable() = default;

  static std::vector<GParamSpec*> describe_properties() {
    std::vector<GParamSpec*> specs;
    for (const auto& property : Settings::properties()) specs.push_back(property.describe());
    return specs;
  }

  virtual void get_property(std::size_t index, GValue* value) const {
    Settings::properties()[index].get(settings(), value);
  }

  virtual void set_property(std::size_t index, const GValue* value) {
    const std::scoped_lock lock(settings_mutex_);
    Settings::properties()[index].set(settings_, value);
  }

 protected:
  Settings settings() const {
    const std::scoped_lock lock(settings_mutex_);
    return settings_;
  }

  mutable std::mutex settings_mutex_;  // guards `settings_`; nothing is posted or pushed under it
  Settings settings_;
};

}  // namespace sed::gst
