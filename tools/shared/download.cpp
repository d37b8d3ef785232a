#include "shared/download.h"

#include <curl/curl.h>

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

std::string address_of(const Backbone& backbone) {
  std::string url = backbone.url;
  const char* mirror = std::getenv("HF_ENDPOINT");  // NOLINT(concurrency-mt-unsafe)
  if (mirror != nullptr && *mirror != '\0' && url.starts_with(std::string(kHuggingFace) + "/")) {
    const std::string_view endpoint = mirror;
    url.replace(0, kHuggingFace.size(), endpoint.substr(0, endpoint.find_last_not_of('/') + 1));
  }
  constexpr std::string_view kRevision = "{revision}";
  if (const auto at = url.find(kRevision); at != std::string::npos)
    url.replace(at, kRevision.size(), backbone.revision);
  return url;
}

void download(const Backbone& backbone) {
  const std::string url = address_of(backbone);
  const Interrupts interrupts;  // so that Ctrl-C leaves no part behind
  Transfer transfer{AtomicFile(cache_path(backbone))};
  transfer.status.note(std::format("Downloading {} from {}", backbone.file,
                                   backbone.url.substr(0, backbone.url.find('/', 8))));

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
  const CURLcode result = curl_easy_perform(curl.get());

  if (transfer.error) std::rethrow_exception(transfer.error);
  if (result != CURLE_OK) {
    fail("Cannot download {}: {}.", backbone.file,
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
