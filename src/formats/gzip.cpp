#include "formats/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>

#include "formats/common/limits.h"

namespace strata {

constexpr int gzip_wrapper = 16;

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

Result<std::string> gzip(std::string_view content) {
  constexpr int memory_level = 8;
  z_stream stream{};
  if (content.size() > INT32_MAX ||
      deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + gzip_wrapper,
                   memory_level, Z_DEFAULT_STRATEGY) != Z_OK)
    return fail("the export is too large to compress; narrow it with --focus or --thread");
  std::string packed(deflateBound(&stream, content.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(content.data());
  stream.avail_in = content.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

Result<std::string> gunzip(std::string_view bytes, std::string_view name) {
  namespace limits = formats::limits;
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + gzip_wrapper) != Z_OK)
    return fail("{}: there is no memory to unpack it", name);
  std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);

  std::string content;
  std::array<char, 65536> block;
  for (size_t used = 0;;) {
    size_t offered = std::min(bytes.size() - used, block.size());
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data() + used);
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    int status = inflate(&stream, Z_NO_FLUSH);
    used += offered - stream.avail_in;
    if (status == Z_BUF_ERROR)
      return fail("{}: byte {}: the gzip data is cut off", name, used);
    if (status != Z_OK && status != Z_STREAM_END)
      return fail("{}: byte {}: the gzip data is damaged ({})", name, used,
                  stream.msg ? stream.msg : zError(status));

    size_t size = content.size() + block.size() - stream.avail_out;
    if (size > limits::held_bytes)
      return fail("{}: byte {}: it unpacks to more than the limit of {} GiB; gunzip it first", name,
                  used, limits::held_bytes >> 30);
    if (size > limits::any_expansion_up_to && size > used * limits::gzip_expansion)
      return fail("{}: byte {}: it expands past the limit of {} times its size; gunzip it first",
                  name, used, limits::gzip_expansion);
    content.append(block.data(), size - content.size());

    if (status == Z_STREAM_END) {
      if (!is_gzip(bytes.substr(used)))
        return content;
      inflateReset(&stream);
    }
  }
}

}  // namespace strata
