#include "shared/download.h"

#include <curl/curl.h>
#include <poll.h>

#include <algorithm>
#include <array>

#include "common/fail.h"
#include "common/files.h"
#include "config.h"
#include "model/locate.h"
#include "shared/interrupts.h"
#include "shared/status_line.h"

namespace sed::tools {
namespace {

constexpr std::string_view kHuggingFace = "https://huggingface.co";
constexpr curl_off_t kLargestDownload = curl_off_t{4} << 30;
constexpr long kPatienceSeconds = 60;
constexpr int kMostTries = 5;
constexpr curl_off_t kLongestWaitSeconds = 300;

struct Transfer {
  AtomicFile file;
  StatusLine status = {};
  std::exception_ptr error = {};
};

std::size_t on_data(char* data, std::size_t /*one*/, std::size_t size, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  try {
    transfer.file.write({data, size});
    return size;
  } catch (const Error&) {
    transfer.error = std::current_exception();
    return 0;
  }
}

int on_progress(void* context, curl_off_t total, curl_off_t done, curl_off_t /*to_send*/,
                curl_off_t /*sent*/) {
  auto& transfer = *static_cast<Transfer*>(context);
  if (total > 0) {
    transfer.status.show(std::format("{} {} of {} MB",
                                     progress_bar(static_cast<double>(done) / static_cast<double>(total)),
                                     done / 1'000'000, total / 1'000'000));
  }
  return static_cast<int>(Interrupts::arrived() || done > kLargestDownload);
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : "";
}

bool is_on_hugging_face(const Backbone& backbone) {
  return backbone.url.starts_with(std::format("{}/", kHuggingFace));
}

/// Without a mirror's credentials.
std::string host_of(std::string_view url) {
  url.remove_prefix(std::min(url.size(), url.find("//") + 2));
  url = url.substr(0, url.find('/'));
  return std::string(url.substr(url.rfind('@') + 1));
}

/// Tries again while the server asks for patience.
CURLcode perform(CURL* curl, StatusLine& status) {
  for (int tries = 1;; ++tries) {
    const CURLcode result = curl_easy_perform(curl);
    long code = 0;
    curl_off_t seconds = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &code);
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
    if (result != CURLE_HTTP_RETURNED_ERROR || (code != 429 && code != 503) || tries == kMostTries)
      return result;
    seconds = std::min<curl_off_t>(seconds > 0 ? seconds : 1 << tries, kLongestWaitSeconds);
    status.note(std::format("The server is busy. Trying again in {} s.", seconds));
    pollfd interrupt{.fd = Interrupts::descriptor(), .events = POLLIN};
    if (poll(&interrupt, 1, static_cast<int>(1000 * seconds)) != 0) return result;
  }
}

std::string address_of(const Backbone& backbone) {
  std::string url = backbone.url;
  if (const std::string mirror = variable("HF_ENDPOINT"); !mirror.empty() && is_on_hugging_face(backbone))
    url.replace(0, kHuggingFace.size(), mirror.substr(0, mirror.find_last_not_of('/') + 1));
  constexpr std::string_view kRevision = "{revision}";
  if (const auto at = url.find(kRevision); at != std::string::npos)
    url.replace(at, kRevision.size(), backbone.revision);
  return url;
}

void download(const Backbone& backbone) {
  const std::string url = address_of(backbone);
  const Interrupts interrupts;  // so that Ctrl-C leaves no part behind
  Transfer transfer{AtomicFile(cache_path(backbone))};
  transfer.status.note(std::format("Downloading {} from {}", backbone.file, host_of(url)));

  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(), curl_easy_cleanup);
  std::array<char, CURL_ERROR_SIZE> detail{};
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl.get(), CURLOPT_USERAGENT, "gst-sed/" SED_VERSION);
  curl_easy_setopt(curl.get(), CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(curl.get(), CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_CONNECTTIMEOUT, kPatienceSeconds);
  curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_TIME, kPatienceSeconds);
  curl_easy_setopt(curl.get(), CURLOPT_ERRORBUFFER, detail.data());
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, on_data);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl.get(), CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl.get(), CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(curl.get(), CURLOPT_XFERINFODATA, &transfer);
  // libcurl does not pass it on to another host.
  if (const std::string token = variable("HF_TOKEN"); !token.empty() && is_on_hugging_face(backbone)) {
    curl_easy_setopt(curl.get(), CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl.get(), CURLOPT_XOAUTH2_BEARER, token.c_str());
  }
  const CURLcode result = perform(curl.get(), transfer.status);

  if (transfer.error) std::rethrow_exception(transfer.error);
  if (result != CURLE_OK) {
    fail("Cannot download {} from {}: {}.", backbone.file, host_of(url),
         detail[0] != '\0' ? detail.data() : curl_easy_strerror(result));
  }
  if (sha256(MappedFile(transfer.file.draft()).bytes()) != backbone.sha256) {
    fail("The download of {} has the wrong checksum, and was thrown away.", backbone.file);
  }
  transfer.file.commit();
}

}  // namespace

void pull_backbones(const std::filesystem::path& toml_file) {
  for (const Backbone& backbone : read_backbones(Table::load(toml_file))) {
    if (!find_backbone(backbone)) download(backbone);
  }
}

}  // namespace sed::tools
