#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <format>
#include <thread>

#include "common/files.h"
#include "support/models.h"
#include "support/shell.h"

namespace sed::test {
namespace {

/// Answers every request on a loopback port with `body`, having promised `length` bytes. The first `refusals`
/// are told to come back later.
class Server {
 public:
  Server(const std::string& body, std::size_t length, int refusals = 0)
      : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(socket_, reinterpret_cast<sockaddr*>(&address), size), 0);
    getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size);
    listen(socket_, 8);
    url = std::format("http://127.0.0.1:{}", ntohs(address.sin_port));
    thread_ = std::thread([this, refusals,
                           answer =
                               std::format("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{}", length, body)] {
      for (int client = 0; (client = accept(socket_, nullptr, nullptr)) >= 0; close(client)) {
        std::array<char, 4096> request{};
        if (read(client, request.data(), request.size() - 1) <= 0) continue;
        requests += static_cast<int>(
            std::string_view(request.data()).starts_with("GET /someone/model/resolve/abc/bone.safetensors "));
        with_token +=
            static_cast<int>(std::string_view(request.data()).contains("Authorization: Bearer t0ken\r"));
        const std::string reply =
            requests > refusals ? answer : "HTTP/1.1 429 Later\r\nRetry-After: 1\r\n\r\n";
        send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
      }
    });
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    shutdown(socket_, SHUT_RDWR);
    thread_.join();
    close(socket_);
  }

  std::string url;
  std::atomic<int> requests = 0, with_token = 0;

 private:
  int socket_;
  std::thread thread_;
};

class Download : public testing::Test {
 protected:
  Download() {
    fs::copy(tone_model(), scratch_ / "model");
    scratch_.write("model/model.toml",
                   read_file(scratch_ / "model/model.toml") + std::format(R"(backbone = "bone"
[[backbones]]
name = "bone"
file = "bone.safetensors"
url = "https://huggingface.co/someone/model/resolve/{{revision}}/bone.safetensors"
revision = "abc"
sha256 = "{}"
)",
                                                                          sha256(content_)));
  }

  Outcome with(const Server& server, const std::string& command) const {
    return run(std::format("export XDG_CACHE_HOME=$PWD/cache no_proxy=127.0.0.1 HF_ENDPOINT={}/; {}",
                           server.url, command),
               scratch_.path());
  }
  std::vector<std::string> cached() const {
    std::vector<std::string> contents;
    for (const auto& entry : fs::directory_iterator(scratch_ / "cache/gst-sed"))
      contents.push_back(read_file(entry));
    return contents;
  }

  Scratch scratch_;
  std::string content_ = read_file(fs::path(tone_model()) / "tones.safetensors");
};

TEST_F(Download, ACutOffOrWrongFileIsNotKept) {
  const Outcome cut = with(Server(content_.substr(0, 1000), content_.size()), "sedlab pull ./model");
  EXPECT_EQ(cut.status, 1);
  EXPECT_THAT(cut.err, HasSubstr("Cannot download bone.safetensors"));
  const Outcome wrong = with(Server("other", 5), "sedlab pull ./model");
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.err, HasSubstr("wrong checksum"));
  EXPECT_THAT(cached(), IsEmpty());
}

TEST_F(Download, SendsTheTokenWaitsForABusyServerAndNamesIt) {
  const Server server(content_, content_.size(), 1);
  const Outcome outcome = with(server, "HF_TOKEN=t0ken sedlab pull ./model");
  EXPECT_THAT(outcome, Succeeds());
  EXPECT_THAT(outcome.err, HasSubstr("from 127.0.0.1:"));
  EXPECT_EQ(server.with_token, 2);
}

TEST_F(Download, TwoAtOnceLeaveOneGoodFileAndThenNoNetworkIsNeeded) {
  const Server server(content_, content_.size());
  ASSERT_THAT(with(server, "sedlab pull ./model & sedlab pull ./model && wait $!"), Succeeds());
  EXPECT_TRUE(cached() == std::vector{content_});
  const int requests = server.requests;
  EXPECT_GE(requests, 1);
  EXPECT_THAT(with(server, "sedlab pull ./model && gst-sed --model ./model"), Succeeds());
  EXPECT_EQ(server.requests, requests);
}

TEST_F(Download, GstSedFetchesButAnElementOnlyGivesTheCommand) {
  const Server server(content_, content_.size());
  EXPECT_THAT(with(server, "gst-launch-1.0 audiotestsrc num-buffers=1 ! sedbin model=./model").err,
              HasSubstr("sedlab pull"));
  EXPECT_EQ(server.requests, 0);
  EXPECT_THAT(with(server, "gst-sed --model ./model"), Succeeds());
  EXPECT_THAT(with(server, "truncate -s 9 cache/gst-sed/* && gst-sed --model ./model"), Succeeds());
  EXPECT_EQ(server.requests, 2);
}

}  // namespace
}  // namespace sed::test
