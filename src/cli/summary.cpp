#include "cli/summary.h"

#include <unistd.h>

#include <cstdio>

#include "base/printable.h"
#include "views/text/flat.h"
#include "views/text/heap_table.h"
#include "views/text/overview.h"
#include "views/text/probes.h"
#include "views/text/ranks.h"
#include "views/text/region_table.h"

namespace strata {

void print_summary(const Profile& profile, const std::string& path) {
  TextView view(*select(profile, {}, {.fold = true}),
                {.style = style_for(STDERR_FILENO), .threshold = 1, .limit = 5});
  std::string table = probes_section(view, 3);
  if (table.empty())
    table = heap_summary(view);
  if (table.empty())
    table = job_in_brief(view);
  if (table.empty())
    table = flat_profile(view, {.footer = false});
  if (std::string regions = region_table(view, true); !regions.empty())
    table = regions + "\n" + table;
  std::string text =
      fmt::format("\n{}\n{}\n{}{}For more, run: strata report {}\n", heading(view, path),
                  findings_section(view, 10), table, table.empty() ? "" : "\n", printable(path));
  std::fputs(text.c_str(), stderr);
}

}  // namespace strata
