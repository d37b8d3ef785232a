#pragma once

#include <stdexcept>

namespace sed {

/// The one exception that libsedcore throws. Its message is a sentence for the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace sed
