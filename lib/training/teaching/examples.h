#pragma once

#include <map>

#include "training/teaching/cutting.h"

namespace sed::training {

/// What a model was taught from, which its folder keeps.
class Examples {
 public:
  static constexpr const char* kFolder = "examples";

  /// What was kept of one of the user's files.
  struct Recording {
    std::string label;
    Role role = Role::sound;
    /// The file's name, for messages.
    std::string source;
    /// It follows from the label and from the file's content, and begins the names of the excerpts' files.
    std::string id;
    int excerpts = 0;
  };

  /// There are none in a model that has not been taught.
  explicit Examples(const std::filesystem::path& model);
  /// Writes the index. The audio is written and deleted at once.
  void save() const;

  const std::vector<Recording>& recordings() const { return recordings_; }
  /// In the order in which they were first taught.
  std::vector<std::string> labels() const;
  std::vector<Excerpt> excerpts_of(const Recording& recording) const;

  /// It replaces any that was cut from a file of the same content for this label.
  void add(const std::string& label, Role role, const std::filesystem::path& file, const Cut& cut);
  /// Takes those of another model as well, and its look-aheads in place of these.
  void add_all(const Examples& other);
  void forget(const std::string& label);

  /// For each built-in class that has been corrected, the look-ahead that it had before.
  std::map<std::string, Samples> lookaheads;

 private:
  std::filesystem::path path_of(const Recording& recording, int excerpt, const char* extension) const;
  void remove_if(const std::function<bool(const Recording&)>& unwanted);
  void store(Recording recording, std::span<const Excerpt> excerpts);

  std::filesystem::path folder_;
  std::vector<Recording> recordings_;
};

}  // namespace sed::training
