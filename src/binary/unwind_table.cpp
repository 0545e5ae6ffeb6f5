#include "binary/unwind_table.h"

namespace strata {

walk::UnwindTable find_unwind_table(const ElfFile& file) {
  const Section* frames = file.section(".eh_frame");
  const Section* header = file.section(".eh_frame_hdr");
  const Section* either = frames ? frames : header;
  const Segment* segment = either ? file.segment_at(either->address) : nullptr;
  if (!segment)
    return {};
  bool indexed = header && file.segment_at(header->address) == segment;
  return {as_bytes(file.bytes_at(segment->address)), segment->address,
          indexed ? header->address : 0, frames ? frames->address : 0};
}

}  // namespace strata
