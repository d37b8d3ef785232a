#include "support/models.h"

#include <ATen/ops/tensor.h>

#include <format>

#include "common/files.h"
#include "support/files.h"
#include "support/seeded.h"
#include "support/tensors.h"

namespace sed::test {
namespace {

nets::Tensors blank_tensors(const MemberSpec& member, int classes) {
  nets::Weights weights({}, 0, at::kCPU);
  const nets::Network network(member, classes, weights, &weights);
  nets::Tensors tensors;
  for (const auto& [name, tensor] : weights.trained()) tensors[name] = tensor.detach();
  return tensors;
}

/// Each convolution sums its newest frames over neighbouring bands. The GRU forgets at once.
void write_tone_weights(const fs::path& path, const MemberSpec& member) {
  nets::Tensors t = blank_tensors(member, 2);
  for (auto& [name, tensor] : t)
    tensor.fill_(name.ends_with("norm.weight") || name.ends_with("running_var") ? 1 : 0);
  t["stages.0.weight"].slice(2, 2).slice(3, 2, 4).fill_(0.25);
  t["stages.0.norm.bias"].fill_(-1);  // only what is louder than 0 dB passes
  for (const char* name : {"stages.1.weight", "stages.3.weight"}) t[name].slice(2, 1).slice(3, 1).fill_(1);
  t["stages.2.weight"].slice(2, 2).slice(3, 1).fill_(1);
  t["gru.0.input.bias"].slice(0, 16, 32).fill_(-30);
  for (const int c : {0, 1}) {
    t["mix.weight"][c][3L * c].fill_(1);
    t["gru.0.input.weight"][32 + c][c].fill_(20);
    for (const int subframe : {0, 1}) t["scores.weight"][2 * subframe + c][c].fill_(6);
  }
  t["scores.bias"].fill_(-3);
  nets::save_tensors(path, t);
}

}  // namespace

MemberSpec member_of(const std::string& description) {
  const std::size_t space = std::min(description.find(' '), description.size());
  return {.name = "member",
          .architecture = description.substr(0, space),
          .options = Table::parse("options = {" + description.substr(space) + "}", "test").table("options")};
}

nets::Tensors seeded_tensors(const MemberSpec& member, int classes) {
  nets::Tensors tensors = blank_tensors(member, classes);
  for (auto& [name, tensor] : tensors) {
    const at::Tensor values = at::tensor(noise(name, tensor.numel())).view_as(tensor);
    const double spread =
        std::sqrt(3.0 * static_cast<double>(tensor.size(0)) / static_cast<double>(tensor.numel()));
    const bool near_one = name.ends_with("weight") || name.ends_with("running_var");
    tensor = tensor.dim() > 1 ? values.mul(spread) : values.mul(0.1).add(near_one ? 1 : 0);
  }
  return tensors;
}

std::function<at::Tensor(const FrontEnd&)> tensors_of(const Features& features, const FrontEnds& front_ends,
                                                      Samples end) {
  return [&features, front_ends, end](const FrontEnd& front_end) {
    const std::vector<float>& frames =
        features.frames[std::ranges::find(front_ends, &front_end) - front_ends.begin()];
    return at::tensor(frames).view({1, -1, front_end.bands}).slice(1, 0, front_end.frames_in(0, end));
  };
}

std::vector<float> values_of(const at::Tensor& tensor) {
  const at::Tensor plain = tensor.detach().cpu().contiguous();
  return {plain.const_data_ptr<float>(), plain.const_data_ptr<float>() + plain.numel()};
}

fs::path write_seeded_model(const fs::path& folder, const std::vector<std::string>& members,
                            const std::string& settings) {
  std::string text = R"(format = 1
labels = ["c0", "c1", "c2", "c3", "c4", "c5", "c6", "c7", "c8", "c9"]
)" + settings;
  for (std::size_t i = 0; i < members.size(); ++i) {
    const MemberSpec member = member_of(members[i]);
    nets::save_tensors(folder / std::format("m{}.safetensors", i), seeded_tensors(member));
    text += std::format("\n[[members]]\nname = \"m{}\"\narchitecture = \"{}\"\nweight = {}\noptions = {}\n",
                        i, member.architecture, i + 1, member.options.str());
  }
  replace_file(folder / "model.toml", text);
  return folder;
}

const std::string& tone_model() {
  static const Scratch kFolder;
  static const std::string kPath = [] {
    kFolder.write("model.toml", R"(format = 1
hop = 0.16
lookahead = 0
median = 0.04
labels = ["Low", 'High, "shrill"']
classes.'High, "shrill"' = { lookahead = 0.4, median = 0.28 }
[[members]]
name = "tones"
architecture = "stream-crnn"
options = { channels = [1, 1, 1, 1], residuals = [0, 0, 0, 0], width = 2, dilations = [], gru = 16 }
)");
    write_tone_weights(kFolder / "tones.safetensors", Manifest::load(kFolder.path()).members.front());
    return kFolder.path().native();
  }();
  return kPath;
}

}  // namespace sed::test
