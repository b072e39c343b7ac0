#include "io/fault.hpp"

namespace tilewave::detail {
namespace {

std::string cause_of(const std::error_code& code) {
  switch (code.value()) {
    case ENOENT: return "there is no such file or folder. Check the path.";
    case EEXIST: return "it already exists. Add --overwrite to replace it, or choose another name.";
    case EACCES:
    case EPERM: return "permission is denied. Check the permissions of the file and its folder.";
    case EROFS: return "the file system is read-only. Use another folder.";
    case EISDIR: return "it is a folder. Name a file.";
    case ENOSPC: return "the disk is full. Free some space, or use another disk.";
    case EDQUOT: return "the disk quota is used up. Free some space, or use another disk.";
    case EFBIG: return "the file would be larger than the file system or \"ulimit -f\" allows. Use another disk.";
    case EPIPE: return "the program that was reading the pipe has closed it.";
    default: return code.message() + ".";
  }
}

}  // namespace

void refuse_with_code(int code) {
  const std::error_code reason(code, std::generic_category());
  throw file_fault(cause_of(reason), reason);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown(text.substr(0, longest));
  for (char& letter : shown) {
    if (letter < ' ' || letter > '~') letter = '?';
  }
  return text.size() > longest ? shown + "..." : shown;
}

}  // namespace tilewave::detail
