#include <executorch/extension/flat_tensor/serialize/serialize.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <ostream>
#include <random>

#include "failure.h"
#include "training/named_tensors.h"

namespace executorch::extension::flat_tensor {

namespace fs = std::filesystem;
using runtime::Error;
using Tensors = std::map<std::string, aten::Tensor>;

static Error write_ptd(const Tensors &tensor_map, size_t alignment, wick_byte_writer *write,
                       void *context) {
  wick::et::NamedTensors tensors;
  ET_CHECK_OK_OR_RETURN_ERROR(tensors.view(tensor_map));
  wick_error error;
  const wick_status status =
      wick_ptd_write(tensors.data(), tensors.size(), alignment, write, context, &error);
  return status == WICK_OK ? Error::Ok : wick::et::report(error);
}

// No bytes flush the stream. It may have been told to throw.
static int write_stream(void *context, const void *bytes, size_t count) {
  auto &out = *static_cast<std::ostream *>(context);
  try {
    return !(count
                 ? out.write(static_cast<const char *>(bytes), static_cast<std::streamsize>(count))
                 : out.flush());
  } catch (...) {
    return 1;
  }
}

Error save_ptd(std::ostream &out, const Tensors &tensor_map, size_t tensor_alignment) {
  ET_CHECK_OK_OR_RETURN_ERROR(write_ptd(tensor_map, tensor_alignment, write_stream, &out));
  ET_CHECK_OR_RETURN_ERROR(!write_stream(&out, nullptr, 0), AccessFailed,
                           "the .ptd file could not be written");
  return Error::Ok;
}

static Error refuse(const std::string &path) {
  ET_LOG(Error, "%s cannot be written: %s", path.c_str(),
         std::generic_category().message(errno).c_str());
  return Error::AccessFailed;
}

// Closes the descriptor.
static Error fill(int descriptor, const std::string &path, const Tensors &tensor_map,
                  size_t alignment) {
  FILE *file = fdopen(descriptor, "wb");
  const auto write = [](void *stream, const void *bytes, size_t count) -> int {
    return std::fwrite(bytes, 1, count, static_cast<FILE *>(stream)) != count;
  };
  Error code = file ? write_ptd(tensor_map, alignment, write, file) : refuse(path);
  if (file && (std::ferror(file) || std::fflush(file) != 0 || fsync(descriptor) != 0))
    code = refuse(path);
  if ((file ? std::fclose(file) : close(descriptor)) != 0) code = refuse(path);
  return code;
}

Error save_ptd(const std::string &path, const Tensors &tensor_map, size_t tensor_alignment) {
  std::error_code is_new;
  const fs::path resolved = fs::canonical(path, is_new);  // a symbolic link stays
  const fs::path target = is_new ? fs::path(path) : resolved;
  const fs::file_status old = fs::status(target, is_new);
  ET_CHECK_OR_RETURN_ERROR(is_new || fs::is_regular_file(old), AccessFailed,
                           "%s is not a regular file", path.c_str());
  const fs::path partial =
      target.parent_path() / (".wick-" + std::to_string(std::random_device()()) + ".part");
  // A private file stays private.
  const auto mode =
      static_cast<mode_t>(is_new ? fs::perms(0666) : old.permissions() & fs::perms::all);
  const int descriptor = open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0) return refuse(path);
  Error code = fill(descriptor, path, tensor_map, tensor_alignment);
  if (code == Error::Ok && std::rename(partial.c_str(), target.c_str()) != 0) code = refuse(path);
  if (code != Error::Ok) unlink(partial.c_str());
  return code;
}

}  // namespace executorch::extension::flat_tensor
