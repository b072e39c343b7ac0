#pragma once

namespace tilewave::cli {

/// Makes Ctrl-C, SIGTERM and SIGHUP requests to stop, and a closed pipe or a file-size limit an error of the write.
/// If the program has not ended 0.9 s after a request, the signal ends it.
void handle_signals();

bool stop_requested();

/// Throws `cancelled` if it is.
void check_stop();

/// If a signal asked to stop, ends the program by that signal, so that a shell loop around it stops too.
void end_if_stop_requested();

}  // namespace tilewave::cli
