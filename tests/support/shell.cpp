#include "support/shell.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

namespace sed::test {
namespace {

bool poll(const std::function<bool()>& condition, std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (; !condition(); std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

}  // namespace

bool eventually(const std::function<bool()>& condition) { return poll(condition, std::chrono::minutes(1)); }

std::vector<Json> Outcome::json_lines() const {
  std::vector<Json> records;
  for (const std::string& line : lines_of(out.substr(0, out.rfind('\n') + 1)))
    records.push_back(Json::parse(line));
  return records;
}

void PrintTo(const Outcome& outcome, std::ostream* stream) {
  *stream << "status " << outcome.status << "\nout: " << outcome.out << "\nerr: " << outcome.err;
}

Process::Process(const std::string& command, const fs::path& folder) {
  std::string script = "cd '" + folder.native() + "' || exit; exec </dev/null >" +
                       (outputs_ / "out").native() + " 2>" + (outputs_ / "err").native() +
                       "\nset -o pipefail\n" + command;
  std::string shell = "bash";
  std::string option = "-c";
  const std::array<char*, 4> arguments{shell.data(), option.data(), script.data(), nullptr};
  posix_spawnattr_t attributes{};
  posix_spawnattr_init(&attributes);
  sigset_t all{};
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  EXPECT_EQ(posix_spawnp(&id_, "bash", nullptr, &attributes, arguments.data(), environ), 0);
  posix_spawnattr_destroy(&attributes);
}

Process::~Process() {
  signal(SIGKILL);
  if (id_ > 0) waitpid(id_, nullptr, 0);
}

void Process::signal(int number) const {
  if (id_ > 0) kill(-id_, number);
}

Outcome Process::so_far() const { return {0, read_file(outputs_ / "out"), read_file(outputs_ / "err")}; }

bool Process::wait_for(const std::string& text, int count) const {
  return eventually([&] {
    const Outcome now = so_far();
    const std::string all = now.out + now.err;
    int found = 0;
    for (std::size_t at = 0; (at = all.find(text, at)) != std::string::npos; ++at) ++found;
    return found >= count;
  });
}

Outcome Process::finish() {
  int status = 0;
  const bool ended = poll([&] { return waitpid(id_, &status, WNOHANG) == id_; }, std::chrono::minutes(10));
  if (ended) id_ = -1;
  Outcome outcome = so_far();
  outcome.status = !ended ? -1 : WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return outcome;
}

Outcome run(const std::string& command, const fs::path& folder) { return Process(command, folder).finish(); }

}  // namespace sed::test
