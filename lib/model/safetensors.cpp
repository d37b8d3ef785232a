#include "model/safetensors.h"

#include <array>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

#include "common/fail.h"
#include "common/files.h"

namespace sed {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors are little-endian");

using Json = nlohmann::json;

constexpr std::uint64_t kLargestHeader = 1 << 20;
constexpr const char* kMetadata = "__metadata__";
constexpr const char* kChecksum = "sha256";

struct TypeName {
  std::string_view name;
  std::uint64_t size;
};
constexpr std::array<TypeName, 6> kTypes{
    {{"F32", 4}, {"F16", 2}, {"BF16", 2}, {"F64", 8}, {"I64", 8}, {"U8", 1}}};

Array read_array(const std::string& name, const Json& entry, std::string_view data) {
  const auto type_name = entry.at("dtype").get<std::string>();
  const auto* type = std::ranges::find(kTypes, type_name, &TypeName::name);
  if (type == kTypes.end()) fail("{} has the unsupported type {}", name, type_name);

  const auto shape = entry.at("shape").get<std::vector<std::int64_t>>();
  const auto [begin, end] = entry.at("data_offsets").get<std::array<std::uint64_t, 2>>();
  if (begin > end || end > data.size()) fail("{} lies beyond the end of the file", name);
  std::uint64_t size = type->size;
  for (const std::int64_t extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(size, extent, &size)) fail("{} has an impossible shape", name);
  }
  if (size != end - begin) fail("the shape and the size of {} disagree", name);
  return {static_cast<ElementType>(type - kTypes.begin()), shape, data.substr(begin, size)};
}

Arrays parse(std::string_view bytes) {
  std::uint64_t header_size = 0;
  if (bytes.size() < sizeof header_size) fail("it is too short");
  std::memcpy(&header_size, bytes.data(), sizeof header_size);
  bytes.remove_prefix(sizeof header_size);
  if (header_size > std::min<std::uint64_t>(bytes.size(), kLargestHeader))
    fail("it has no safetensors header");
  const std::string_view data = bytes.substr(header_size);

  Arrays content;
  std::size_t total = 0;
  const Json header = Json::parse(bytes.substr(0, header_size));
  for (const auto& [name, entry] : header.get_ref<const Json::object_t&>()) {
    if (name == kMetadata) {
      entry.get_to(content.metadata);
    } else {
      total += content.arrays.emplace(name, read_array(name, entry, data)).first->second.bytes.size();
    }
  }
  if (total != data.size()) fail("its tensors overlap or leave gaps");
  const auto checksum = content.metadata.find(kChecksum);
  if (checksum != content.metadata.end() && checksum->second != sha256(data))
    fail("its checksum does not match");
  return content;
}

}  // namespace

Arrays read_safetensors(const std::filesystem::path& path) {
  const auto file = std::make_shared<MappedFile>(path);
  try {
    Arrays content = parse(file->bytes());
    content.storage = file;
    return content;
  } catch (const Error& error) {
    fail("The weights \"{}\" are damaged: {}.", path.native(), error.what());
  } catch (const Json::exception&) {
    fail("The weights \"{}\" are damaged: the header is not that of a safetensors file.", path.native());
  }
}

void write_safetensors(const std::filesystem::path& path, const Arrays& content) {
  Json header;
  std::string data;
  for (const auto& [name, array] : content.arrays) {
    header[name] = {{"dtype", kTypes[static_cast<int>(array.type)].name},
                    {"shape", array.shape},
                    {"data_offsets", {data.size(), data.size() + array.bytes.size()}}};
    data += array.bytes;
  }
  header[kMetadata] = content.metadata;
  header[kMetadata][kChecksum] = sha256(data);
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const auto size = std::bit_cast<std::array<char, 8>>(static_cast<std::uint64_t>(text.size()));

  AtomicFile file(path);
  file.write({size.data(), size.size()});
  file.write(text);
  file.write(data);
  file.commit();
}

}  // namespace sed
