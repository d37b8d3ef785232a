#pragma once

#include "gst-sed/input.h"

namespace sed::tools {

/// A URI as people paste it, with any characters in its password.
struct Address {
  std::string scheme, user, password;
  /// With its port.
  std::string host;
  /// From the path on.
  std::string rest;

  /// A `user` or `password` that is given apart counts as it stands. The error does not quote the address.
  static Address parse(const std::string& text, const std::string& user, const std::string& password);

  std::string uri() const;
  /// Only as much as is known to hold no secret.
  std::string public_part() const;
};

/// Sets an input's kind, pace, address and default name from what the user wrote.
void set_address(Input& input, const std::string& text, const std::string& user, const std::string& password);

/// A sentence of another program's, up to any address in it.
std::string without_addresses(const std::string& sentence);

}  // namespace sed::tools
