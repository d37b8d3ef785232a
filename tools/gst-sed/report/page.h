#pragma once

#include "gst-sed/report/findings.h"

namespace sed::tools {

/// The report as one page of HTML, whose links to clips lead from `folder`.
std::string render_page(const Findings& findings, const std::filesystem::path& folder);

}  // namespace sed::tools
