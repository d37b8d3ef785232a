#include "training/teaching/draft.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "common/fail.h"
#include "common/files.h"

namespace sed::training {
namespace fs = std::filesystem;
namespace {

bool move(const fs::path& from, const fs::path& to) { return std::rename(from.c_str(), to.c_str()) == 0; }

/// In one step, where the file system can. NFS cannot.
bool exchange(const fs::path& draft, const fs::path& folder) {
  if (renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, folder.c_str(), RENAME_EXCHANGE) == 0) return true;
  const fs::path aside = draft.native() + ".old";
  if (errno != EINVAL || !move(folder, aside)) return false;
  const bool moved = move(draft, folder);
  move(aside, moved ? draft : folder);
  return moved;
}

}  // namespace

Draft::Draft(const fs::path& folder) : folder_(fs::weakly_canonical(fs::absolute(folder))) {
  if (!folder_.has_filename()) folder_ = folder_.parent_path();
  const fs::path parent = folder_.parent_path();
  path_ = parent / std::format(".sedlab-{}", sha256(folder_.filename().native()).substr(0, 8));
  std::error_code failure;  // opening says so
  fs::create_directories(parent, failure);
  parent_ = open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (parent_ < 0 || flock(parent_, LOCK_EX) != 0) fail_with_errno("open the folder", parent.native());

  fs::remove_all(path_, failure);  // left by a run that was killed
  if (fs::exists(folder_)) {
    fs::copy(folder_, path_, fs::copy_options::recursive | fs::copy_options::copy_symlinks, failure);
  } else {
    fs::create_directory(path_, failure);
  }
  if (!failure) return;
  const std::string cause = failure.message();
  fs::remove_all(path_, failure);
  close(parent_);
  fail("Cannot make a draft of \"{}\" beside it: {}.", folder_.native(), cause);
}

Draft::~Draft() {
  std::error_code ignored;  // the next draft tries again
  fs::remove_all(path_, ignored);
  close(parent_);
}

void Draft::commit() {
  struct stat old{};
  const bool exists = stat(folder_.c_str(), &old) == 0;
  // A service must still be able to read the folder, whoever has taught it.
  const auto keep_owner = [&](const fs::path& path) {
    std::ignore = lchown(path.c_str(), geteuid() == 0 ? old.st_uid : -1, old.st_gid);
  };
  if (exists) {
    keep_owner(path_);
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path_)) keep_owner(entry);
  }
  if (syncfs(parent_) != 0 || !(exists ? exchange(path_, folder_) : move(path_, folder_)))
    fail_with_errno("replace the folder", folder_.native());
}

}  // namespace sed::training
