#pragma once

#include "console.hpp"
#include "request.hpp"

namespace tilewave::cli {

/// Each does what `asked` says, or throws. Of a folder they do all that they can before they throw.
void run_command(const request& asked, console& user);
void stats_command(const request& asked, console& user);
void info_command(const request& asked, console& user);
void devices_command(const request& asked, console& user);
void completion_command(const request& asked, console& user);

}  // namespace tilewave::cli
