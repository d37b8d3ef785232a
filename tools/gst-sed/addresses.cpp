#include "gst-sed/addresses.h"

#include <algorithm>
#include <ranges>

#include "common/fail.h"
#include "common/files.h"
#include "glue/handles.h"
#include "gst-sed/pattern.h"

namespace sed::tools {
namespace fs = std::filesystem;
namespace {

using gst::own;

std::string host_at(const std::string& text, std::size_t at) {
  return text.substr(at, text.find_first_of("/?#", at) - at);
}

/// Where the host begins in all that follows "://". A password may hold "@" and "/", and so may a path.
std::size_t find_host(const std::string& text, bool has_credentials_apart) {
  static const Pattern kHost(R"(^([^\s:@\[\]]*|\[[^\]]+\])(:\d{1,5})?$)");
  static const Pattern kNumericHost(R"(^(\d+\.\d+\.\d+\.\d+|\[.*\]|localhost)(:|$))");
  const bool needs_none = kHost.is_in(host_at(text, 0));
  const std::string first = text.substr(0, text.find(':'));  // a user, or else a host
  if (needs_none && (has_credentials_apart || first.find_first_of("./?#[") != std::string::npos)) return 0;

  std::vector<std::size_t> places;
  for (std::size_t at = 0; (at = text.find('@', at)) != std::string::npos;) {
    const std::string host = host_at(text, ++at);
    if (!host.empty() && kHost.is_in(host)) places.push_back(at);
  }
  if (needs_none) places.push_back(0);
  if (places.size() > 1)
    std::erase_if(places, [&](std::size_t at) { return !kNumericHost.is_in(host_at(text, at)); });
  if (places.size() != 1) {
    fail(R"(It is not clear which part of its address is the host. In a config file, give "user" and )"
         R"("password" apart; or write @ as %40 and / as %2F in them.)");
  }
  return places.front();
}

/// What holds a character that must be escaped, or a broken escape, was not escaped at all.
std::string unescaped(const std::string& text) {
  const auto plain = own(g_uri_unescape_string(text.c_str(), nullptr));
  const bool is_raw = !plain || text.find_first_of("@/?# ") != std::string::npos ||
                      g_utf8_validate(plain.get(), -1, nullptr) == 0;
  return is_raw ? text : plain.get();
}

std::string escaped(const std::string& text) {
  return own(g_uri_escape_string(text.c_str(), nullptr, FALSE)).get();
}

void set_path(Input& input, const std::string& path) {
  static const Pattern kSecret(R"(:.*@|(pass|pwd|token|key)\w*=)");
  input.address = input.name = path;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_other(status)) input.kind = Input::Kind::pipe;
  if (fs::is_regular_file(status) && has_extension(path, ".jsonl")) input.kind = Input::Kind::log;
  if (error && (path.contains("://") || kSecret.is_in(path)))
    fail("It is neither a file nor an address such as rtsp://camera/stream.");
}

}  // namespace

Address Address::parse(const std::string& text, const std::string& user, const std::string& password) {
  static const Pattern kUri(R"(^\s*([a-z][a-z0-9+.-]*)://(.*?)\s*$)");
  const std::vector<std::string> parts = kUri.find(text);
  if (parts.empty()) fail("Its address does not begin with a scheme and \"://\".");
  const std::string& tail = parts[2];
  const std::size_t at = find_host(tail, !user.empty());
  const std::string credentials = tail.substr(0, at > 0 ? at - 1 : 0);
  const std::size_t colon = std::min(credentials.find(':'), credentials.size());
  const std::string host = host_at(tail, at);
  return {.scheme = own(g_ascii_strdown(parts[1].c_str(), -1)).get(),
          .user = user.empty() ? unescaped(credentials.substr(0, colon)) : user,
          .password = password.empty()
                          ? unescaped(credentials.substr(std::min(colon + 1, credentials.size())))
                          : password,
          .host = host,
          .rest = tail.substr(at + host.size())};
}

std::string Address::uri() const {
  const bool is_open = user.empty() && password.empty();
  return std::format("{}://{}{}{}", scheme, is_open ? "" : escaped(user) + ":" + escaped(password) + "@",
                     host, rest);
}

std::string Address::public_part() const {
  // Any other step of a path may be a key or a password, but for the name of a recording.
  static const Pattern kCommonSteps(
      R"(^(/((live|stream|streaming|channels?|ch|cam|camera|realmonitor|audio|video|media|main|sub|mic|av|)"
      R"(h26[45]|preview|axis|amp|cgi|bin|onvif|profile|index|playlist|m3u8|sdp|mpd|[-_.]|\d{1,3}(?!\d)))+(?=/|$))*)");
  const std::string path = rest.substr(0, rest.find_first_of("?#"));
  const std::vector<std::string> common = kCommonSteps.find(path);
  std::string shown = common.empty() ? "" : common.front();
  const std::string last = path.substr(path.rfind('/') + 1);
  if (shown != path && path.find_first_of("=&;:@") == std::string::npos && has_media_extension(last))
    shown += (shown.size() + 1 + last.size() == path.size() ? "/" : "/.../") + last;
  return std::format("{}://{}{}", scheme, host, shown);
}

void set_address(Input& input, const std::string& text, const std::string& user,
                 const std::string& password) try {
  static const Pattern kScheme(R"(^\s*[a-z][a-z0-9+.-]*://)");
  if (text == "mic" || text.starts_with("mic:")) {
    input.kind = Input::Kind::microphone;
    input.pace = Input::Pace::live;
    input.name = text;
    input.address = text.substr(std::min<std::size_t>(4, text.size()));
  } else if (const auto path = own(g_filename_from_uri(text.c_str(), nullptr, nullptr))) {
    set_path(input, path.get());
  } else if (kScheme.is_in(text)) {
    const Address address = Address::parse(text, user, password);
    input.kind = Input::Kind::uri;
    input.pace =
        address.scheme.starts_with("http") && !input.live_settings ? Input::Pace::unknown : Input::Pace::live;
    input.name = address.public_part();
    input.address = address.uri();
  } else {
    set_path(input, text);
  }
} catch (const Error& error) {
  input.address.clear();
  input.name.clear();
  input.problem = error.what();
}

std::string without_addresses(const std::string& sentence) {
  static const Pattern kAddress(R"((?s)://.*|\S*:\S*@.*)");
  return kAddress.replace(sentence, "...");
}

}  // namespace sed::tools
