#include "nets/architectures/architectures.h"

#include <map>

#include "sed/names.h"

namespace sed::nets {

Architecture* architecture_named(const std::string& name) {
  const std::map<std::string, Architecture*> registry{
      {"cdur", cdur},
      {"cdur-mr", cdur_mr},
      {"crnn", crnn},
      {"crnn-small", crnn_small},
      {"efficientnet-b0", efficientnet_b0},
      {"mobilenet-v2", mobilenet_v2},
      {"passt", passt},
      {"rcrnn", rcrnn},
      {"rcrnn-passt", rcrnn_passt},
      {"stream-crnn", stream_crnn},
      {"vit-gru", vit_gru},
      {"whisper-gru", whisper_gru},
      {"yamnet", yamnet},
      {"yamnet-gru", yamnet_gru},
  };
  std::vector<std::string> names;
  for (const auto& entry : registry) names.push_back(entry.first);
  return registry.at(names[index_of("architecture", name, names)]);
}

}  // namespace sed::nets
