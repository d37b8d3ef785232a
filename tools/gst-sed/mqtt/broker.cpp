#include "gst-sed/mqtt/broker.h"

#include <glib.h>
#include <mosquitto.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <ranges>

#include "common/fail.h"
#include "common/files.h"

namespace sed::tools {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostEvents = 10'000;
constexpr int kMostInFlight = 20;
constexpr int kKeepAliveSeconds = 30;
constexpr int kAtLeastOnce = 1;
constexpr auto kFirstRetry = 500ms, kLongestRetry = 10'000ms, kRefusedRetry = 30'000ms, kPatience = 3000ms;

struct Message {
  std::string topic, payload;
  bool is_state = false;
  /// 0 until it has been sent.
  int id = 0;
};

/// How one connection has gone.
struct Attempt {
  bool is_refused = false;
  std::string cause;
};

}  // namespace

class Broker::Client {
 public:
  Client(BrokerSettings settings, std::shared_ptr<Console> console)
      : settings_(std::move(settings)), console_(std::move(console)) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { close(wake_); }

  void serve(Presence presence) {
    presence_ = std::move(presence);
    std::string told;
    for (auto wait = kFirstRetry;; wait = std::min(2 * wait, kLongestRetry)) {
      attempt_ = {};
      converse();
      std::unique_lock lock(mutex_);
      if (std::exchange(is_connected_, false)) {
        wait = kFirstRetry;
        told.clear();
      }
      outbox_.remove_if([](const Message& message) { return message.is_state; });
      for (Message& message : outbox_) message.id = 0;
      if (attempt_.is_refused && !has_tried_) refusal_ = std::format("{}: {}", name(), attempt_.cause);
      if (is_stopping_ || !refusal_.empty()) break;
      has_tried_ = true;
      lock.unlock();
      if (std::exchange(told, attempt_.cause) != attempt_.cause) note(attempt_.cause + " Trying again.");
      lock.lock();
      if (changed_.wait_for(lock, attempt_.is_refused ? kRefusedRetry : wait, [&] { return is_stopping_; }))
        break;
    }
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
    changed_.notify_all();
    g_main_context_wakeup(nullptr);
  }

  void set(const std::string& topic, const std::string& value) {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(states_[topic], value) != value && is_connected_) post({topic, value, true});
    if (value.empty()) states_.erase(topic);
  }

  void send(const std::string& topic, const std::string& payload) {
    std::unique_lock lock(mutex_);
    post({topic, payload});
    if (++events_ <= kMostEvents) return;
    outbox_.erase(std::ranges::find(outbox_, false, &Message::is_state));
    --events_;
    const bool is_first = dropped_++ == dropped_told_;
    lock.unlock();
    if (is_first) note(std::format("{} events are waiting, so the oldest are dropped.", kMostEvents));
  }

  void check() const {
    const std::scoped_lock lock(mutex_);
    if (!refusal_.empty()) throw Error(refusal_);
  }

  bool finish() {
    std::unique_lock lock(mutex_);
    is_leaving_ = true;
    if (is_connected_) post({presence_.topic, "offline", true});
    const auto is_through = [&] { return has_ended_ || (has_tried_ && outbox_.empty()); };
    for (std::size_t left = SIZE_MAX; !is_through() && outbox_.size() < left;) {
      left = outbox_.size();
      changed_.wait_for(lock, kPatience, is_through);
    }
    const std::size_t lost = dropped_ + events_;
    lock.unlock();
    check();
    if (lost > 0) note(std::format("{} events were dropped, and never reached it.", lost));
    return lost == 0;
  }

  /// Returns false if the thread is stuck in connecting.
  bool stop() {
    std::unique_lock lock(mutex_);
    is_stopping_ = true;
    eventfd_write(wake_, 1);
    changed_.notify_all();
    return changed_.wait_for(lock, kFirstRetry, [&] { return has_ended_; });
  }

 private:
  std::string name() const {
    return std::format("{}://{}:{}", settings_.tls ? "mqtts" : "mqtt", settings_.host, settings_.port);
  }
  void note(const std::string& sentence) const { console_->note(name() + ": " + sentence); }

  /// One connection, to its end. Each has a new handle, since the library would send old states again.
  void converse() {
    const std::unique_ptr<mosquitto, decltype(&mosquitto_destroy)> handle(
        mosquitto_new(presence_.client_id.c_str(), true, this), mosquitto_destroy);
    mosquitto* link = handle.get();
    int result = set_up(link);
    attempt_.is_refused = result != MOSQ_ERR_SUCCESS;
    if (result == MOSQ_ERR_SUCCESS)
      result = mosquitto_connect(link, settings_.host.c_str(), settings_.port, kKeepAliveSeconds);
    while (result == MOSQ_ERR_SUCCESS && publish(link)) {
      std::array<pollfd, 2> watched{
          {{mosquitto_socket(link),
            static_cast<short>(mosquitto_want_write(link) ? POLLIN | POLLOUT : POLLIN)},
           {wake_, POLLIN}}};
      poll(watched.data(), watched.size(), 1000);
      eventfd_t wakes = 0;
      eventfd_read(wake_, &wakes);
      result = mosquitto_loop(link, 0, 1);
    }
    if (attempt_.cause.empty()) attempt_.cause = std::string(mosquitto_strerror(result));
    if (!attempt_.cause.ends_with('.')) attempt_.cause += '.';
  }

  int set_up(mosquitto* link) const {
    mosquitto_connect_callback_set(link, [](mosquitto* link, void* self, int code) {
      static_cast<Client*>(self)->on_connect(link, code);
    });
    mosquitto_publish_callback_set(
        link, [](mosquitto*, void* self, int id) { static_cast<Client*>(self)->on_delivery(id); });
    mosquitto_message_callback_set(link, [](mosquitto*, void* self, const mosquitto_message* message) {
      static_cast<Client*>(self)->on_message(*message);
    });
    // Only the log tells a bad certificate from a broken connection.
    mosquitto_log_callback_set(link, [](mosquitto*, void* self, int level, const char* line) {
      if (level == MOSQ_LOG_ERR && std::string_view(line).contains("verif"))
        static_cast<Client*>(self)->attempt_ = {
            true, "Its certificate is not trusted, or is another host's. See --mqtt-ca."};
    });
    constexpr std::string_view kWill = "offline";
    int result =
        mosquitto_will_set(link, presence_.topic.c_str(), kWill.size(), kWill.data(), kAtLeastOnce, true);
    if (result == MOSQ_ERR_SUCCESS && !settings_.user.empty())
      result = mosquitto_username_pw_set(link, settings_.user.c_str(),
                                         settings_.password.empty() ? nullptr : settings_.password.c_str());
    if (result != MOSQ_ERR_SUCCESS || !settings_.tls) return result;
    return settings_.ca_file.empty()
               ? mosquitto_int_option(link, MOSQ_OPT_TLS_USE_OS_CERTS, 1)
               : mosquitto_tls_set(link, settings_.ca_file.c_str(), nullptr, nullptr, nullptr, nullptr);
  }

  /// Returns false when it is time to stop.
  bool publish(mosquitto* link) {
    const std::scoped_lock lock(mutex_);
    if (is_stopping_ && is_leaving_ && outbox_.empty())
      mosquitto_disconnect(link);  // else the will must speak
    if (is_stopping_ || !is_connected_) return !is_stopping_;
    for (Message& message : outbox_ | std::views::take(kMostInFlight)) {
      if (message.id != 0) continue;
      mosquitto_publish(link, &message.id, message.topic.c_str(), static_cast<int>(message.payload.size()),
                        message.payload.data(), kAtLeastOnce, message.is_state);
    }
    return true;
  }

  void on_connect(mosquitto* link, int code) {
    constexpr int kBadPassword = 4;
    constexpr int kNotAuthorised = 5;
    if (code == kBadPassword || code == kNotAuthorised)
      attempt_ = {true, "It refused the user or the password."};
    if (code != 0 && attempt_.cause.empty()) attempt_.cause = mosquitto_connack_string(code);
    if (code != 0) return;
    mosquitto_subscribe(link, nullptr, presence_.birth_topic.c_str(), 0);
    for (const std::string& filter : presence_.own_topics)
      mosquitto_subscribe(link, nullptr, filter.c_str(), 0);
    std::unique_lock lock(mutex_);
    const bool was_away = std::exchange(has_tried_, true);
    const std::size_t dropped = dropped_ - std::exchange(dropped_told_, dropped_);
    is_connected_ = true;
    // The present comes first.
    std::list<Message> events = std::exchange(outbox_, {});
    post_states();
    outbox_.splice(outbox_.end(), events);
    lock.unlock();
    if (was_away)
      note(dropped == 0 ? "Connected." : std::format("Connected. {} events were dropped.", dropped));
  }

  void on_delivery(int id) {
    const std::scoped_lock lock(mutex_);
    const auto message = std::ranges::find(outbox_, id, &Message::id);
    if (message == outbox_.end()) return;
    events_ -= static_cast<int>(!message->is_state);
    outbox_.erase(message);
    changed_.notify_all();
  }

  void on_message(const mosquitto_message& message) {
    const std::string_view payload(static_cast<const char*>(message.payload), message.payloadlen);
    const std::scoped_lock lock(mutex_);
    if (message.topic == presence_.birth_topic) {
      if (payload == "online" && !message.retain) post_states();
    } else if (message.retain && !payload.empty() && !states_.contains(message.topic)) {
      post({message.topic, "", true});
    }
  }

  // These two need the lock.
  void post(Message message) {
    outbox_.push_back(std::move(message));
    eventfd_write(wake_, 1);
  }
  void post_states() {
    for (const auto& [topic, value] : states_) post({topic, value, true});
    post({presence_.topic, is_leaving_ ? "offline" : "online", true});
  }

  const BrokerSettings settings_;
  const std::shared_ptr<Console> console_;
  const int wake_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  Presence presence_;
  Attempt attempt_;  // the thread's own

  mutable std::mutex mutex_;  // guards all below
  std::condition_variable changed_;
  std::map<std::string, std::string> states_;
  std::list<Message> outbox_;
  std::size_t events_ = 0, dropped_ = 0, dropped_told_ = 0;
  bool is_connected_ = false, has_tried_ = false, is_leaving_ = false, is_stopping_ = false,
       has_ended_ = false;
  std::string refusal_;
};

Broker::Broker(BrokerSettings settings, std::shared_ptr<Console> console) {
  if (!settings.ca_file.empty() && access(settings.ca_file.c_str(), R_OK) != 0)
    fail_with_errno("read", settings.ca_file);
  mosquitto_lib_init();
  client_ = std::make_shared<Client>(std::move(settings), std::move(console));
}

Broker::~Broker() {
  if (thread_.joinable()) client_->stop() ? thread_.join() : thread_.detach();
}

void Broker::connect(Presence presence) {
  thread_ = std::thread(&Client::serve, client_, std::move(presence));
}
void Broker::set(const std::string& topic, const std::string& value) { client_->set(topic, value); }
void Broker::send(const std::string& topic, const std::string& payload) { client_->send(topic, payload); }
void Broker::check() const { client_->check(); }
bool Broker::finish() { return client_->finish(); }

}  // namespace sed::tools
