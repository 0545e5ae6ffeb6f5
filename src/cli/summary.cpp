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
  bool has_regions = !profile.region_parts.empty();  // whose table takes some of the screen
  TextView view(*select(profile, {}, {.fold = true}),
                {.style = style_for(STDERR_FILENO), .threshold = 1, .limit = has_regions ? 3 : 5});
  std::string table = probes_section(view, 3);
  if (table.empty())
    table = heap_summary(view);
  if (table.empty())
    table = job_in_brief(view);
  if (table.empty())
    table = flat_profile(view, {.footer = false});
  if (has_regions)
    table = region_table(view, true) + "\n" + table;
  std::string text = fmt::format("\n{}\n{}\n{}{}For more, run: strata report {}\n",
                                 heading(view, path), findings_section(view, has_regions ? 8 : 10),
                                 table, table.empty() ? "" : "\n", printable(path));
  std::fputs(text.c_str(), stderr);
}

}  // namespace strata
