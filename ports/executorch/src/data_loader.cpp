#include <executorch/extension/data_loader/file_data_loader.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace executorch::runtime {

Error DataLoader::check_range(size_t offset, size_t size) const {
  ET_ASSIGN_OR_RETURN(total, this->size());
  ET_CHECK_OR_RETURN_ERROR(offset <= total && size <= total - offset, InvalidArgument,
                           "%zu bytes at %zu lie outside the %zu that there are", size, offset,
                           total);
  return Error::Ok;
}

Error DataLoader::load_into(size_t offset, size_t size, const SegmentInfo &segment,
                            void *buffer) const {
  ET_CHECK_OR_RETURN_ERROR(buffer, InvalidArgument, "the buffer is null");
  ET_ASSIGN_OR_RETURN(bytes, load(offset, size, segment));
  std::copy_n(static_cast<const char *>(bytes.data()), size, static_cast<char *>(buffer));
  return Error::Ok;
}

}  // namespace executorch::runtime

namespace executorch::extension {

using namespace runtime;

Result<FileDataLoader> FileDataLoader::from(const char *path, size_t alignment) {
  ET_CHECK_OR_RETURN_ERROR(path, InvalidArgument, "the path is null");
  ET_CHECK_OR_RETURN_ERROR(alignment && !(alignment & (alignment - 1)), InvalidArgument,
                           "the alignment %zu is no power of 2", alignment);
  FileDataLoader loader;
  loader.path_ = path;
  loader.alignment_ = std::max(alignment, alignof(std::max_align_t));
  loader.descriptor_ = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);  // a pipe must not block
  struct stat about = {};
  ET_CHECK_OR_RETURN_ERROR(loader.descriptor_ >= 0 && fstat(loader.descriptor_, &about) == 0,
                           AccessFailed, "cannot open %s: %s", path, std::strerror(errno));
  loader.size_ = static_cast<size_t>(about.st_size);
  return loader;
}

FileDataLoader::~FileDataLoader() {
  if (descriptor_ >= 0) close(descriptor_);
}

Result<size_t> FileDataLoader::size() const {
  ET_CHECK_OR_RETURN_ERROR(descriptor_ >= 0, InvalidState, "the loader has been moved");
  return size_;
}

Result<FreeableBuffer> FileDataLoader::load(size_t offset, size_t size,
                                            const SegmentInfo &segment) const {
  ET_CHECK_OK_OR_RETURN_ERROR(check_range(offset, size));
  if (size == 0) return FreeableBuffer();
  void *data = nullptr;
  ET_CHECK_OR_RETURN_ERROR(posix_memalign(&data, alignment_, size) == 0, MemoryAllocationFailed,
                           "there is no room for %zu bytes of %s", size, path_.c_str());
  FreeableBuffer bytes(data, size, [](void *, void *block, size_t) { std::free(block); });
  ET_CHECK_OK_OR_RETURN_ERROR(load_into(offset, size, segment, data));
  return bytes;
}

Error FileDataLoader::load_into(size_t offset, size_t size, const SegmentInfo & /*segment*/,
                                void *buffer) const {
  ET_CHECK_OK_OR_RETURN_ERROR(check_range(offset, size));
  ET_CHECK_OR_RETURN_ERROR(buffer, InvalidArgument, "the buffer is null");
  for (size_t done = 0; done < size;) {
    const ssize_t count =
        pread(descriptor_, static_cast<char *>(buffer) + done,
              std::min<size_t>(size - done, 1 << 30), static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    ET_CHECK_OR_RETURN_ERROR(count > 0, AccessFailed, "cannot read %s: %s", path_.c_str(),
                             count ? std::strerror(errno) : "it has become shorter");
    done += static_cast<size_t>(count);
  }
  return Error::Ok;
}

// The path serves only while it still names the file that is open.
DataLoader::File FileDataLoader::file() const {
  struct stat opened = {}, named = {};
  const bool is_same = fstat(descriptor_, &opened) == 0 && stat(path_.c_str(), &named) == 0 &&
                       opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
  return {is_same ? path_.c_str() : nullptr, false};
}

}  // namespace executorch::extension
