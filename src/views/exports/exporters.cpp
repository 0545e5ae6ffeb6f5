#include "views/exports/exporters.h"

#include <unistd.h>

namespace strata {

void ExportOutput::write(std::string_view bytes) {
  if (!status_)
    return;
  buffer_ += bytes;
  if (buffer_.size() >= size_t{1} << 20)
    status_ = flush();
}

Result<> ExportOutput::finish() { return status_ ? flush() : status_; }

Result<> ExportOutput::flush() {
  std::string bytes = std::exchange(buffer_, {});
  if (path_.empty())
    return write_all(STDOUT_FILENO, "standard output", bytes);
  if (!file_)
    file_ = TRY(create_file(path_));
  return write_all(file_.get(), path_, bytes);
}

std::vector<Exporter>& all_exporters() {
  static std::vector<Exporter> exporters;
  return exporters;
}

bool register_exporter(const Exporter& exporter) {
  all_exporters().push_back(exporter);
  return true;
}

}  // namespace strata
