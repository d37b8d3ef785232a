#pragma once

#include "sed/event_writer.h"
#include "sed/names.h"

namespace sed {

/// Whether the format tells of things as they happen, and is no table.
inline bool is_stream(Format format) { return format == Format::text || format == Format::jsonl; }

std::string header_of(Format format);
/// With its line end; empty if the format has no such entry. `number` counts a table's rows from 1.
std::string format_record(const Event& event, Format format, const std::string& zone = {},
                          std::int64_t number = 1);
/// The same for a recording's event, whose line of text keeps its seconds and adds the local time.
std::string format_recorded(Event event, Format format, const std::string& zone, std::int64_t number);
std::string format_record(const StatusRecord& status, Format format);
std::string format_record(const ClipRecord& clip, Format format);

/// Text as a field of a table. It is quoted if need be, and gets an apostrophe first if a spreadsheet would
/// run it.
std::string table_field(std::string_view text, char separator = '\t');

/// How far a zone's clocks are ahead of UTC at that time. An empty name is the system's zone.
std::chrono::seconds utc_offset(UtcTime time, const std::string& zone);

}  // namespace sed
