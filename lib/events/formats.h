#pragma once

#include "sed/event_writer.h"

namespace sed {

std::string header_of(Format format);
/// With its line end; empty if the format has no such entry.
std::string format_record(const EventRecord& event, Format format);
std::string format_record(const StatusRecord& status, Format format);

/// Text as a field of a table. It is quoted if need be, and gets an apostrophe first if a spreadsheet would
/// run it.
std::string table_field(std::string_view text);
/// Text that cannot break a line or steer a terminal.
std::string printable(std::string_view text);

}  // namespace sed
