#include "collect/remote/binaries.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "collect/remote/memory_image.h"
#include "symbols/held_files.h"

namespace strata {
namespace {

constexpr std::string_view deleted_mark = " (deleted)";

std::string path_of(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

/// Opening a device or a FIFO can have effects, so this only looks.
Descriptor find_regular(const std::string& path, struct stat& status) {
  Descriptor file(open(path.c_str(), O_PATH | O_CLOEXEC));
  bool is_regular = file && fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode);
  return is_regular ? std::move(file) : Descriptor();
}

struct Found {
  Descriptor descriptor;
  ElfFile file;
  struct stat status;
};

std::optional<Found> find_file(pid_t task, const MappedRegion& region) {
  std::string process = fmt::format("/proc/{}", task);
  // The first needs privilege. A path is spelled from the process's root if it has a mount
  // namespace of its own, and from ours if it only called chroot.
  for (const std::string& path :
       {fmt::format("{}/map_files/{:x}-{:x}", process, region.start, region.end),
        fmt::format("{}/root{}", process, region.path), region.path, process + "/exe"}) {
    struct stat status {};
    Descriptor descriptor = find_regular(path, status);
    // Devices are not compared: btrfs and overlayfs give `stat` other numbers than the maps.
    if (!descriptor || (region.build_id.empty() && status.st_ino != region.inode))
      continue;
    Result<ElfFile> file = ElfFile::open(path_of(descriptor));
    if (file && file->build_id().starts_with(region.build_id))
      return Found{std::move(descriptor), std::move(*file), status};
  }
  return std::nullopt;
}

/// A deleted library is out of an ordinary user's reach, but what was loaded of it is not.
std::optional<Found> recover_file(pid_t task, const MappedRegion& region) {
  std::string image = image_from_memory(task, region);
  if (image.empty())
    return std::nullopt;
  Descriptor copy(memfd_create("image", MFD_CLOEXEC));
  if (!write_all(copy.get(), region.path, image))
    return std::nullopt;
  Result<ElfFile> file = ElfFile::open(path_of(copy));
  if (!file)
    return std::nullopt;
  return Found{std::move(copy), std::move(*file), {}};
}

bool is_at(const std::string& path, const struct stat& file) {
  struct stat here {};
  return stat(path.c_str(), &here) == 0 && here.st_ino == file.st_ino && here.st_dev == file.st_dev;
}

walk::UnwindTable unwind_table_of(const ElfFile& file) {
  walk::UnwindTable table;
  GElf_Phdr entry;
  for (int index = 0; gelf_getphdr(file.handle(), index, &entry); ++index) {
    if (entry.p_type == PT_GNU_EH_FRAME)
      table.header_address = entry.p_vaddr;
  }
  if (const Section* frames = file.section(".eh_frame"))
    table.frames_address = frames->address;
  uint64_t address = table.header_address ? table.header_address : table.frames_address;
  const Segment* segment = address ? file.segment_at(address) : nullptr;
  if (!segment)
    return {};
  std::string_view bytes = file.bytes_at(segment->address);
  table.segment = {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
  table.segment_address = segment->address;
  return table;
}

}  // namespace

const RemoteBinary* RemoteBinaries::add(ElfFile file, Module module) {
  if (!file.is_x86_64() || file.segments().empty())
    return nullptr;
  module.build_id = file.build_id();
  const Section* names = file.section(".dynstr");
  bool holds_python = names && names->bytes.find("PyEval_EvalFrameEx") != std::string_view::npos;
  walk::UnwindTable table = unwind_table_of(file);
  auto serial = static_cast<uint32_t>(binaries_.size() + 1);
  binaries_.push_back(std::make_unique<RemoteBinary>(
      RemoteBinary{std::move(file), std::move(module), table, serial, holds_python}));
  return binaries_.back().get();
}

const RemoteBinary* RemoteBinaries::open(pid_t task, const MappedRegion& region) {
  bool is_vdso = region.path == "[vdso]";
  if (!is_vdso && (!region.path.starts_with('/') || (region.inode == 0 && region.build_id.empty())))
    return nullptr;
  const RemoteBinary*& known = known_[{region.device, region.inode, region.build_id}];
  if (known && (is_vdso || !known->file.overwritten()))
    return known;
  if (is_vdso) {
    Result<ElfFile> vdso = ElfFile::vdso();
    return known = vdso ? add(std::move(*vdso), {.path = region.path}) : nullptr;
  }

  std::optional<Found> found = find_file(task, region);
  if (!found)
    found = recover_file(task, region);
  if (!found)
    return known = nullptr;
  Module module{.path = region.path};
  if (module.path.ends_with(deleted_mark))
    module.path.resize(module.path.size() - deleted_mark.size());
  bool is_in_place = is_at(module.path, found->status);
  // Without a build id, only another path keeps it apart from the file that is there now.
  if (!is_in_place && found->file.build_id().empty())
    module.path = fmt::format("/proc/{}/root{}", task, module.path);
  known = add(std::move(found->file), std::move(module));
  if (known)
    hold_file(known->module, std::move(found->descriptor));
  return known;
}

}  // namespace strata
