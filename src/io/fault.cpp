#include "io/fault.hpp"

namespace tilewave::detail {

void refuse_with_code(int code) {
  switch (code) {
    case ENOENT: refuse("there is no such file or folder. Check the path.");
    case EACCES:
    case EPERM: refuse("permission is denied. Check the permissions of the file and its folder.");
    case EROFS: refuse("the file system is read-only. Use another folder.");
    case EISDIR: refuse("it is a folder. Name a file.");
    case ENOSPC: refuse("the disk is full. Free some space, or use another disk.");
    case EDQUOT: refuse("the disk quota is used up. Free some space, or use another disk.");
    case EFBIG: refuse("the file would be larger than the file system or \"ulimit -f\" allows. Use another disk.");
    case EPIPE: refuse("the program that was reading the pipe has closed it.");
    default: refuse("{}.", std::generic_category().message(code));
  }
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
