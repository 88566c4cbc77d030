#pragma once

#include <executorch/runtime/backend/options.h>

#include <string>
#include <vector>

namespace executorch::runtime {

// Copies of the options, by the back end's name.
class LoadBackendOptionsMap final {
 public:
  struct EntryView {
    const char *backend_id = nullptr;
    Span<const BackendOption> options;
  };

  Error set_options(const char *backend_id, Span<BackendOption> options) {
    if (!backend_id || !*backend_id) return Error::InvalidArgument;
    const size_t at = find(backend_id);
    if (at == size()) entries_.push_back({backend_id, {}});
    entries_[at].options.assign(options.begin(), options.end());
    return Error::Ok;
  }
  template <typename Builder>
  Error set_options(Builder &builder) {
    return set_options(builder.backend_id(), builder.view());
  }

  size_t size() const { return entries_.size(); }
  EntryView entry_at(size_t index) const {
    ET_CHECK(index < size());
    const Entry &entry = entries_[index];
    return {entry.backend_id.c_str(), {entry.options.data(), entry.options.size()}};
  }
  bool has_options(const char *backend_id) const { return backend_id && find(backend_id) < size(); }
  Span<const BackendOption> get_options(const char *backend_id) const {
    return (has_options(backend_id) ? entry_at(find(backend_id)) : EntryView()).options;
  }

 private:
  struct Entry {
    std::string backend_id;
    std::vector<BackendOption> options;
  };

  size_t find(const char *backend_id) const {
    size_t at = 0;
    while (at < size() && entries_[at].backend_id != backend_id) at++;
    return at;
  }

  std::vector<Entry> entries_;
};

}  // namespace executorch::runtime
